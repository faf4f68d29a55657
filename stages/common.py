"""What the stages of the main pipeline share: parameters, folders and the MLflow store."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from pipeline.config import Config
from pipeline.data.catalogue.data_sets import with_data_defaults
from pipeline.support.console import program
from pipeline.support.files import remove_partials
from pipeline.tracking import Tracker
from pipeline.workflow.workspace import Stage, Workspace
from stages.command import dvc_command


def checkout() -> Path:
    """The main checkout, even while a queued experiment runs in a copy of it."""
    return Path(os.environ.get("DVC_ROOT", ".")).resolve()


def borrow_compiled_kernels(source: Path, copy: Path) -> None:
    """Spares a copy of the project several seconds a stage. numba checks them against the code."""
    for kernel in source.glob("pipeline/**/__pycache__/*.nb[ic]"):
        target = copy / kernel.relative_to(source)
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(kernel, target)


def run_stage(
    stage: Stage, then: Callable[[Config, Workspace, Tracker], None] | None = None
) -> None:
    with program():
        config = with_data_defaults(Config.load(Path("params.yaml")))
        if checkout() != Path.cwd():
            borrow_compiled_kernels(checkout(), Path())
        retrain = os.environ.get("HVQ_RETRAIN") == "1"
        workspace = Workspace(Path("output"), Path("metrics"), checkout() / ".cache", retrain)
        remove_partials(workspace.root, workspace.metrics)  # DVC runs one stage at a time here
        with Tracker(checkout(), dvc_command(last_stage=stage.name == "report")) as tracker:
            stage.run(config, workspace, tracker)
            if then:
                then(config, workspace, tracker)
