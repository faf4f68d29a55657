"""`hvq states`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from pipeline.cli.options import (
    AsJson,
    Out,
    ParamsFile,
    Settings,
    Tracking,
    print_table,
    tracker_for,
)
from pipeline.states.config import StatesConfig
from pipeline.support.parameters import parse_settings

app = typer.Typer(
    help="Find an action and the object's states before and after it.", no_args_is_help=True
)

TRUTH_HELP = "A CSV of true labels: clip, start, stop, and label (before, action or after)."
Boxes = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="For videos: a CSV of detections (clip, frame, x1, y1, x2, y2), or a folder with a "
        "<clip>.csv for each. By default, boxes.csv or <clip>.csv beside the videos.",
    ),
]
Object = Annotated[
    str | None,
    typer.Option(
        "--object",
        metavar="NAME",
        help="For videos: the object, such as cup, whose boxes the built-in detector is to find.",
    ),
]
Truth = Annotated[Path | None, typer.Option(metavar="FILE", help=f"{TRUTH_HELP} For scoring only.")]


def _given(boxes: Path | None, truth: Path | None, name: str | None) -> dict[str, Path | str]:
    options = {"data.boxes": boxes, "data.truth": truth, "detect.object": name}
    return {key: value for key, value in options.items() if value}


def _print_precision(scores: dict[str, float]) -> None:
    rows = [(key.split("_")[0], f"{scores[key]:.3f}") for key in scores if "precision" in key]
    print_table(f"Precision on {scores['scored_clips']} labelled clips", ["", "precision"], rows)


def _print_summary(scores: dict[str, float], out: Path) -> None:
    if "scored_clips" in scores:
        _print_precision(scores)
    skipped = f", skipped {scores['skipped_clips']}" if scores["skipped_clips"] else ""
    misfits = scores.get("misfit_clips")
    doubtful = f"; {misfits} do not fit the model" if misfits else ""
    typer.echo(f"Labelled {scores['clips']} clip(s){skipped}{doubtful}")
    typer.echo(f"Results: {out / 'actions.csv'}, {out / 'states.csv'}")
    typer.echo(f"Report: {out / 'report.html'}")


@app.command()
def fit(
    clips: Annotated[
        Path, typer.Argument(help="A folder of .npz clips, of feature sequences, or of videos.")
    ],
    out: Out,
    name: Object = None,
    boxes: Boxes = None,
    truth: Truth = None,
    settings: Settings = None,
    params: ParamsFile = None,
    tracking: Tracking = True,
) -> None:
    """Find the action and the two states in unlabelled clips.

    Useful keys for --set: data.fps, fit.method (joint, separate, constraints or kmeans),
    clips.chunk_seconds, detect.rate, clips.min_score, extract.backbone and seed.
    """
    config = StatesConfig.load(params, settings).updated(_given(boxes, truth, name))
    from pipeline.states.workflow import fit_clips

    _print_summary(fit_clips(clips, out, config, tracker_for(tracking)), out)


@app.command()
def predict(
    model: Annotated[Path, typer.Argument(help="The folder that `fit` wrote, or its model/.")],
    clips: Annotated[list[Path], typer.Argument(help="New clips, or folders of them.")],
    out: Out,
    name: Object = None,
    boxes: Boxes = None,
    truth: Truth = None,
    settings: Settings = None,
    tracking: Tracking = True,
) -> None:
    """Label new clips with a saved model."""
    values = parse_settings(settings or []) | _given(boxes, truth, name)
    from pipeline.states.workflow import predict_clips

    _print_summary(predict_clips(model, clips, out, values, tracker_for(tracking)), out)


@app.command()
def evaluate(
    truth: Annotated[Path, typer.Argument(help=TRUTH_HELP)],
    results: Annotated[Path, typer.Argument(help="A folder with actions.csv and states.csv.")],
    fps: Annotated[
        float | None,
        typer.Option(min=1e-6, help="Turn labels in frames into seconds at this rate."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Print the action and state precision of results."""
    from pipeline.states.results import score_folder

    scores = score_folder(truth, results, fps)
    if as_json:
        typer.echo(json.dumps(scores, indent=2))
    else:
        _print_precision(scores)
