"""Score the segments."""

from pipeline.workflow.evaluate import STAGE
from stages.common import run_stage

if __name__ == "__main__":
    run_stage(STAGE)
