"""Write the report, and log the summary run."""

import os
from functools import partial

from pipeline.workflow.report import STAGE, log_summary
from stages.common import run_stage

if __name__ == "__main__":
    run_stage(STAGE, then=partial(log_summary, title=os.environ.get("DVC_EXP_NAME")))
