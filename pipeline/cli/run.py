"""`hvq run` and `hvq predict`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from pipeline.cli.options import (
    DataArgument,
    Out,
    ParamsFile,
    Settings,
    Tracking,
    config_for,
    print_table,
    tracker_for,
)
from pipeline.cli.scores import print_scores, print_sentences
from pipeline.support.errors import some
from pipeline.support.files import read_json
from pipeline.support.parameters import parse_settings


def run(
    data: DataArgument,
    out: Out,
    settings: Settings = None,
    params: ParamsFile = None,
    tracking: Tracking = True,
    retrain: Annotated[bool, typer.Option("--retrain", help="Ignore models in the cache.")] = False,
) -> None:
    """Find the steps in a folder of recordings.

    They are scored too if the folder has labels.
    """
    config = config_for(data, params, settings)
    from pipeline.commands.run import run_pipeline

    workspace = run_pipeline(config, out, tracker_for(tracking), retrain)
    details = read_json(workspace / "evaluation.json")
    if details["activities"]:
        _print_scores(details)
    else:
        measures = read_json(workspace / "measures.json")
        rows = [(key, f"{value:.3f}") for key, value in measures.items()]
        print_table("Measures that need no labels", ["measure", "value"], rows)
        print_sentences(details["summary"])
    typer.echo(f"Segments: {out / 'segments'}")
    typer.echo(f"Report: {out / 'report.html'}")


def _print_scores(details: dict[str, Any]) -> None:
    summary = details["summary"]
    rows = {activity: result["scores"] for activity, result in details["activities"].items()}
    totals = {"overall": summary}
    if "spread" in summary:
        totals[f"± over {summary['seeds']} seeds"] = summary["spread"]
    totals["equal split"] = details["equal_split"]
    count = summary["scored_recordings"]
    title = f"Scores in percent on {count} labelled recordings of {summary['data']}"
    if summary["used_for_naming"]:
        title += f" ({summary['used_for_naming']} were also used for naming the steps)"
    print_scores(title, [*rows.items(), *totals.items()], summary)


def predict(
    model: Annotated[Path, typer.Argument(help="A model, such as DIR/models/<activity>.")],
    files: Annotated[list[Path], typer.Argument(help="Recordings, or folders of them.")],
    out: Out,
    settings: Settings = None,
) -> None:
    """Label new recordings with a saved model.

    They are judged against its training set too.
    """
    from pipeline.commands.predict import predict_files

    study = predict_files(model, files, out, parse_settings(settings or []))
    count = len(study.recordings)
    typer.echo(f"Wrote the segments of {count} recording(s) to {out}")
    if deviating := [name for name, found in study.deviations.items() if found]:
        typer.echo(f"With deviations: {some(deviating, 5)}")
    if others := [name for name, found in study.recordings.items() if found.failed_checks]:
        typer.echo(f"Not like this procedure at all: {some(others, 5)}")
    typer.echo(f"Report: {out / 'report.html'}")
