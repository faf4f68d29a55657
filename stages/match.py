"""Pair steps with labels, and name them."""

from pipeline.workflow.match import STAGE
from stages.common import run_stage

if __name__ == "__main__":
    run_stage(STAGE)
