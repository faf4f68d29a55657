"""Stage 7: write the report, and log the summary run."""

from importlib.util import find_spec

from pipeline.config import Config
from pipeline.support.console import note
from pipeline.support.files import read_json, remove, write_json, write_text
from pipeline.tracking import SUMMARIES, Log, Tracker
from pipeline.workflow.content import report_content
from pipeline.workflow.evaluate import log_scores
from pipeline.workflow.workspace import Stage, Workspace

EARLIER_STAGES = ("download", "prepare", "train", "decode", "match", "evaluate")
RUN_FORMAT = 1


def report(config: Config, workspace: Workspace, log: Log) -> None:
    page = workspace / "report.html"
    if find_spec("plotly"):
        from pipeline.report.page import render

        write_text(page, render("report.html", report_content(config, workspace)))
        log.metrics["megabytes"] = page.stat().st_size / 1e6
    else:
        remove(page)
        note("plotly is not installed, so there is no report.")
    dataset = read_json(workspace / "dataset.json")
    description = {
        "format": RUN_FORMAT,
        "params": config.flat(),
        "data": dataset["name"],
        "fps": dataset["fps"],
    }
    write_json(workspace / "run.json", description)
    log.artifacts.append(workspace / "run.json")


def log_summary(
    config: Config, workspace: Workspace, tracker: Tracker, title: str | None = None
) -> None:
    """One run with every parameter and score, whichever stages came from a cache."""
    details = read_json(workspace / "evaluation.json")
    log = Log(metrics=read_json(workspace.metrics / "measures.json"))
    log_scores(details, log)
    for activity, entries in read_json(workspace / "trained" / "index.json").items():
        history = read_json(
            workspace / "trained" / activity / str(entries[0]["seed"]) / "history.json"
        )
        log.curves[f"loss/{activity}"] = history["losses"]
        log.metrics[f"steps/{activity}"] = history["steps"]
    files = workspace / "report.html", workspace / "matching.csv", workspace.metrics / "scores.json"
    log.artifacts += [path for path in files if path.exists()]

    name = f"{config.train.method} + {config.decode.method} on {details['summary']['data']}"
    with tracker.run(
        SUMMARIES, f"{title}: {name}" if title else name, config.flat(), log
    ) as run_id:
        tracker.link_stages({stage: workspace.fingerprint(stage) for stage in EARLIER_STAGES}, log)
        log.metrics["seconds"] = sum(
            v for key, v in log.metrics.items() if key.startswith("seconds/")
        )
        tracker.log_models(run_id, workspace / "models")


STAGE = Stage("report", (), report)
