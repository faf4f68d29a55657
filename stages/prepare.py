"""Parse the features, and keep the labels apart."""

from pipeline.workflow.prepare import STAGE
from stages.common import run_stage

if __name__ == "__main__":
    run_stage(STAGE)
