"""Commands on finished results: `hvq name`, `export` and `evaluate`."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from pipeline.cli.options import AsJson, Settings
from pipeline.cli.scores import print_scores
from pipeline.config import Config
from pipeline.data.config import LABEL_KEYS
from pipeline.support.parameters import parse_settings

RunFolder = Annotated[Path, typer.Argument(metavar="DIR", help="The --out folder of a run.")]
Activity = Annotated[str | None, typer.Option(help="Only this activity.")]
Recordings = Annotated[list[str] | None, typer.Option(help="Only this recording; may be repeated.")]
SCORING = "evaluate", "data.fps", *LABEL_KEYS
Format = Literal["csv", "mstcn", "elan", "webvtt", "audacity", "activitynet"]


def name(
    folder: RunFolder,
    names: Annotated[
        Path | None, typer.Argument(help="A table of step and name; by default DIR/names.csv.")
    ] = None,
) -> None:
    """Name the steps in the report and the exports."""
    from pipeline.commands.run import rename_steps

    rename_steps(folder, names or folder / "names.csv")
    typer.echo(f"Renamed the steps in {folder}")


def export(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="The --out folder of run or predict.")
    ],
    form: Annotated[Format, typer.Option("--format", case_sensitive=False)] = "csv",
    out: Annotated[Path | None, typer.Option(help="By default DIR/export/<format>.")] = None,
    fps: Annotated[
        float | None, typer.Option(min=1e-6, help="Frames a second, if the run lacks it.")
    ] = None,
    names: Annotated[Path | None, typer.Option(help="A table of step and name.")] = None,
    activity: Activity = None,
    recording: Recordings = None,
    videos: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Videos for ELAN, if the run had none.")
    ] = None,
) -> None:
    """Write the segments as files that other tools open."""
    from pipeline.commands.export import export
    from pipeline.commands.exported import ExportOptions

    choice = ExportOptions(activity, recording or [], names, fps, videos)
    out = out or folder / "export" / form
    typer.echo(f"Wrote {len(export(folder, form, out, choice))} file(s) to {out}")


def evaluate(
    truth: Annotated[
        Path, typer.Argument(help="A data folder, a folder of labels, or a segment table.")
    ],
    predictions: Annotated[
        Path, typer.Argument(help="A folder of predictions, or a segment table.")
    ],
    as_json: AsJson = False,
    settings: Settings = None,
) -> None:
    """Score anyone's predictions against labels.

    Only the recordings that were predicted count.
    """
    config = Config().adjusted(parse_settings(settings or []), SCORING, "has no effect")
    from pipeline.commands.score import score_predictions

    summary = score_predictions(truth, predictions, config)
    if as_json:
        typer.echo(json.dumps(summary, indent=2))
    else:
        counts = f"{summary['scored_recordings']} of the {summary['labelled_recordings']}"
        rows = [*summary["activities"].items(), ("overall", summary)]
        print_scores(f"Scores in percent on {counts} labelled recordings", rows, summary)
