"""Train a model for each activity and seed."""

from pipeline.workflow.train import STAGE
from stages.common import run_stage

if __name__ == "__main__":
    run_stage(STAGE)
