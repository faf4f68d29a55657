"""Write the report and the tables of a run."""

from pathlib import Path

from pipeline.analysis.sentences import group_warnings
from pipeline.analysis.tables import result_tables
from pipeline.config import Config
from pipeline.report.page import render
from pipeline.support.console import note
from pipeline.support.files import PRIVATE, read_json, write_text
from pipeline.workflow.content import report_content
from pipeline.workflow.pictures import add_pictures, link_videos
from pipeline.workflow.studies import study_run
from pipeline.workflow.workspace import Workspace


def _groups_file(config: Config, workspace: Workspace) -> Path | None:
    """Naming the steps again needs no file of the user's: the run's own table has the groups."""
    if not config.data.groups:
        return None
    given, earlier = Path(config.data.groups), workspace / "recordings.csv"
    return earlier if earlier.exists() and not given.exists() else given


def write_findings(config: Config, workspace: Workspace) -> None:
    run = study_run(workspace, _groups_file(config, workspace))
    content = report_content(config, workspace, run)
    videos = read_json(workspace / "dataset.json")["videos"]
    # `hvq run` works in a private folder within the one where the page will be read.
    root = workspace.root
    home = root.parent.parent if root.parent.name == PRIVATE else root
    for study, activity in zip(run.studies, content["activities"], strict=True):
        for warning in group_warnings(study):
            note(f"{study.activity}: {warning}")
        if own := {name: Path(path) for name, path in videos.get(study.activity, {}).items()}:
            link_videos(activity, own, home)
            add_pictures(activity, own, config.updated(read_json(workspace / "recipe.json")))
    for name, text in result_tables(run.studies).items():
        write_text(workspace / name, text)
    write_text(workspace / "report.html", render("report.html", content))
