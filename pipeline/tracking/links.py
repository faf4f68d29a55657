"""Link a summary run and the stage runs that made its results, both ways."""

import re
from typing import TYPE_CHECKING
from urllib.parse import quote

from pipeline.tracking.records import Record

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run, RunInfo

DESCRIPTION = "mlflow.note.content"
CANDIDATES = 100  # the latest runs of a stage with one output, among which the right one is sought


def escaped(text: str) -> str:
    """Users' text, such that Markdown shows it as it is."""
    return re.sub(r"([^\w\s]|_)", lambda mark: f"&#{ord(mark[0])};", " ".join(text.split()))


def _link(text: str, run: "RunInfo") -> str:
    return f"[{escaped(text)}](#/experiments/{run.experiment_id}/runs/{run.run_id})"


def _row(*cells: str) -> str:
    return "| " + "&emsp; | ".join(cells) + " |"  # MLflow leaves no space between columns


def _earlier_run(
    client: "MlflowClient", experiment: str, stage: dict[str, str], params: dict[str, str]
) -> "Run | None":
    """The latest run that did the work which a summary with these parameters reuses.

    Other parameters can give the same output, so a run must agree in both. Other inputs can too,
    but their hash covers more than the stage reads, so agreement in it is only preferred.
    """
    query = f"tags.stage = '{stage['stage']}' and tags.output = '{stage['output']}'"
    found = client.search_runs([experiment], query, max_results=CANDIDATES)
    fitting = [run for run in found if run.data.params.items() <= params.items()]
    return max(
        fitting, key=lambda run: run.data.tags.get("inputs") == stage["inputs"], default=None
    )


def link_stages(
    client: "MlflowClient", experiment: str, summary: "RunInfo", record: Record
) -> None:
    """Adds the links and seconds to the summary's record, and writes the links back to it."""
    from mlflow.entities import RunTag

    query = f"tags.command = '{record.tags['command']}' and attributes.status = 'FINISHED'"
    ran = {run.data.tags["stage"]: run for run in client.search_runs([experiment], query)}
    rows, total = [_row("Stage", "In this run", "Seconds"), "|:--|:--|--:|"], 0.0
    for stage in record.stages:
        name = stage["stage"]
        run = ran.get(name) or _earlier_run(client, experiment, stage, record.params)
        if run is None:  # the output came from `dvc pull`, or from a run with another store
            rows.append(_row(name, "reused", ""))
            continue
        record.tags[f"stage.{name}"] = run.info.run_id
        search = quote(f"tags.`stage.{name}` = '{run.info.run_id}'")
        address = f"#/experiments/{summary.experiment_id}/runs?searchFilter={search}"
        users = f"[Every run that uses its output]({address})"
        if name in ran:
            seconds = run.data.metrics["seconds"]
            total += seconds
            record.metrics.append((f"seconds/{name}", seconds, 0))
            rows.append(_row(_link(name, run.info), "ran", f"{seconds:.2f}"))
            back = f"Ran for {_link(record.name, summary)}. {users}"
            tags = [RunTag("summary", summary.run_id), RunTag(DESCRIPTION, back)]
            client.log_batch(run.info.run_id, tags=tags)
        else:
            rows.append(_row(_link(name, run.info), "reused", ""))
            if DESCRIPTION not in run.data.tags:  # it ran alone, as in `dvc repro train`
                client.set_tag(run.info.run_id, DESCRIPTION, users)
    record.metrics.append(("seconds", total, 0))
    record.description += "\n\n" + "\n".join(rows)
