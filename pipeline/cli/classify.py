"""`hvq classify`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from pipeline.classify.config import TESTING, Classify
from pipeline.cli.options import (
    AsJson,
    Out,
    ParamsFile,
    Settings,
    Tracking,
    print_table,
    tracker_for,
)
from pipeline.support.errors import UserError
from pipeline.support.parameters import parse_settings
from pipeline.video.files import require_extra, require_videos

app = typer.Typer(
    help="Train and apply two-stream and I3D video classifiers.", no_args_is_help=True
)
CLIPS = "A folder with one subfolder of clips for each class."
ModelArgument = Annotated[
    Path, typer.Argument(help="A trained model, or a folder with the public I3D weights.")
]
Task = Annotated[
    str | None, typer.Option(metavar="NAME", help="The head to use, of a multi-task model.")
]


@app.callback()
def check_libraries() -> None:
    require_extra()


@app.command()
def train(
    clips: Annotated[list[Path], typer.Argument(help=f"{CLIPS} Each further one is a task.")],
    out: Out,
    exclude: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATTERN", help="Leave out clips named like 'anna_*'; may be repeated."
        ),
    ] = None,
    settings: Settings = None,
    params: ParamsFile = None,
    tracking: Tracking = True,
) -> None:
    """Train or fine-tune a classifier.

    `hvq extract` can then use it too.
    """
    config = Classify.load(params, settings)
    from pipeline.classify.workflow import train_files

    train_files(clips, exclude or [], out, config, tracker_for(tracking))
    typer.echo(f"Model: {out}")


@app.command()
def predict(
    model: ModelArgument,
    videos: Annotated[list[Path], typer.Argument(help="Clips, or folders of them.")],
    task: Task = None,
    top: Annotated[int, typer.Option(min=1, help="How many classes to give on each row.")] = 3,
    timeline: Annotated[
        bool | None,
        typer.Option(
            help="A row for each stretch of one class. By default, for a video over twice as "
            "long as any training clip.",
            show_default=False,
        ),
    ] = None,
    settings: Settings = None,
) -> None:
    """Print the likeliest classes as CSV.

    A clip gets one row, and a long video a row for each stretch of one class.
    """
    config = Classify().adjusted(parse_settings(settings or []), TESTING)
    found = [video for path in videos for video in require_videos(path).values()]
    from pipeline.classify.timeline import classes_table

    table, unread = classes_table(model, found, config, task, top, timeline)
    typer.echo(table, nl=False)
    if unread:
        raise UserError(f"{unread} of {len(found)} clips could not be read")


@app.command()
def evaluate(
    model: ModelArgument,
    clips: Annotated[Path, typer.Argument(help=CLIPS)],
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATTERN", help="Test only clips named like 'anna_*'; may be repeated."
        ),
    ] = None,
    task: Task = None,
    settings: Settings = None,
    as_json: AsJson = False,
    tracking: Tracking = True,
) -> None:
    """Print the accuracy of each stream and of each fusion."""
    config = Classify().adjusted(parse_settings(settings or []), TESTING)
    from pipeline.classify.testing import evaluate_files

    result = evaluate_files(model, clips, only or [], task, config, tracker_for(tracking))
    if as_json:
        typer.echo(json.dumps(result, indent=2))
    else:
        rows = [(way, top1, result["top5"][way]) for way, top1 in result["accuracy"].items()]
        print_table(f"Accuracy in percent on {result['clips']} clips", ["", "top 1", "top 5"], rows)
