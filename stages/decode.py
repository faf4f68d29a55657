"""Turn frame scores into segments."""

from pipeline.workflow.decode import STAGE
from stages.common import run_stage

if __name__ == "__main__":
    run_stage(STAGE)
