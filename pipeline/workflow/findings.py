"""Write the report and the tables of a run."""

from pipeline.config import Config
from pipeline.report.page import render
from pipeline.support.files import write_text
from pipeline.workflow.content import report_content
from pipeline.workflow.workspace import Workspace


def write_findings(config: Config, workspace: Workspace) -> None:
    write_text(workspace / "report.html", render("report.html", report_content(config, workspace)))
