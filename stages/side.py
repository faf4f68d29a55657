"""What the side pipelines share. Each is a DVC project of its own in `stages/<name>/`."""

import os
from pathlib import Path

from pipeline.tracking import Tracker
from stages.command import dvc_command


def side_tracker() -> Tracker:
    """The store of the main checkout, two folders above the side pipeline's."""
    home = Path(os.environ.get("DVC_ROOT", ".")).resolve().parent.parent
    return Tracker(home, dvc_command(last_stage=True))  # each writes its own run
