"""Write the report, and log the summary run."""

from pipeline.config import Config
from pipeline.segmentation.effective import note_idle_parameters
from pipeline.segmentation.evaluation.metrics import SENTENCES
from pipeline.support.console import note
from pipeline.support.files import read_json
from pipeline.tracking import Tracker
from pipeline.workflow.report import STAGE
from pipeline.workflow.workspace import Workspace
from stages.common import run_stage

SHOWN = ("mof", "f1@50", "f1", "jsd")


def summarise(config: Config, workspace: Workspace, tracker: Tracker) -> None:
    from pipeline.workflow.summary import log_summary  # late, to load while MLflow does

    log_summary(config, workspace, tracker)
    note_idle_parameters(config)
    scores = read_json(workspace.metrics / "scores.json")
    if shown := [f"{key} {scores[key]:.1f}" for key in SHOWN if key in scores]:
        note(f"Scores on {scores['data']}: {', '.join(shown)}")
    for key in SENTENCES:
        if key in scores:
            note(scores[key])
    note(f"Report: {workspace / 'report.html'}")


if __name__ == "__main__":
    run_stage(STAGE, then=summarise)
