"""Fetch or generate the data set."""

from pipeline.workflow.download import STAGE
from stages.common import run_stage

if __name__ == "__main__":
    run_stage(STAGE)
