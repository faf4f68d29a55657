"""What the stages of the main pipeline share: parameters, folders and the MLflow store."""

import os
from collections.abc import Callable
from pathlib import Path

from pipeline.config import Config
from pipeline.console import one_line_errors
from pipeline.data.catalogue import with_data_defaults
from pipeline.tracking import Tracker
from pipeline.workflow.workspace import Stage, Workspace


def checkout() -> Path:
    """The main checkout, even while a queued experiment runs in a copy of it."""
    return Path(os.environ.get("DVC_ROOT", ".")).resolve()


def run_stage(
    stage: Stage, then: Callable[[Config, Workspace, Tracker], None] | None = None
) -> None:
    with one_line_errors():
        config = with_data_defaults(Config.load(Path("params.yaml")))
        retrain = os.environ.get("HVQ_RETRAIN") == "1"
        workspace = Workspace(Path("output"), Path("metrics"), checkout() / ".cache", retrain)
        tracker = Tracker(checkout())
        stage.run(config, workspace, tracker)
        if then:
            then(config, workspace, tracker)
