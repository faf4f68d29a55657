"""`hvq localize train`, `predict` and `evaluate`."""

import json
from pathlib import Path
from typing import Annotated, Literal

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
from pipeline.localization.config import DetectionScoring, LocalizeConfig, PipelineConfig
from pipeline.support.parameters import parse_settings

app = typer.Typer(
    help="Find when actions happen, from recording-level tags alone.", no_args_is_help=True
)
Protocol = Literal["thumos14", "activitynet"]


@app.command()
def train(
    data: Annotated[Path, typer.Argument(help="A data folder.")],
    tags: Annotated[
        Path, typer.Option("--tags", metavar="FILE", help="A table of recording and label.")
    ],
    out: Out,
    settings: Settings = None,
    params: ParamsFile = None,
    tracking: Tracking = True,
) -> None:
    """Learn to find actions from each recording's tags."""
    # The pipeline's params.yaml will do as --params; the arguments stand for its paths.
    from_file = PipelineConfig.load(params).flat(*vars(LocalizeConfig()))
    config = LocalizeConfig().updated(from_file).updated(parse_settings(settings or []))
    from pipeline.localization.workflow import train_files

    counts = train_files(data, tags, out, config, tracker_for(tracking))
    typer.echo(
        f"Wrote a model of {counts['classes']} class(es) from {counts['recordings']} "
        f"recording(s) to {out}"
    )


@app.command()
def predict(
    model: Annotated[Path, typer.Argument(help="The --out folder of train.")],
    data: Annotated[Path, typer.Argument(help="A data folder, or one feature file.")],
    out: Out,
    settings: Settings = None,
    tracking: Tracking = True,
) -> None:
    """Find the actions in recordings.

    It writes the detections, a page of timelines, tag probabilities and frame scores.
    """
    values = parse_settings(settings or [])
    from pipeline.localization.workflow import predict_files

    typer.echo(f"Wrote {predict_files(model, data, out, values, tracker_for(tracking))}, to {out}")


@app.command()
def evaluate(
    annotations: Annotated[
        Path,
        typer.Argument(help="THUMOS14's folder, ActivityNet's JSON, a table or a data folder."),
    ],
    detections: Annotated[
        Path, typer.Argument(help="A table, ActivityNet's JSON or THUMOS14's lines.")
    ],
    protocol: Annotated[Protocol, typer.Option(case_sensitive=False)] = "thumos14",
    subset: Annotated[
        str | None, typer.Option(help="By default the one that holds the detections' recordings.")
    ] = None,
    fps: Annotated[
        float | None, typer.Option(help="Turn annotations in frames into seconds at this rate.")
    ] = None,
    as_json: AsJson = False,
    tracking: Tracking = True,
) -> None:
    """Score anyone's detections by mean average precision."""
    settings = DetectionScoring().updated({"protocol": protocol, "subset": subset, "fps": fps})
    from pipeline.localization.evaluation import evaluate_files

    scores = evaluate_files(annotations, detections, settings, tracker_for(tracking))
    if as_json:
        typer.echo(json.dumps(scores, indent=2))
        return
    keys = [key for key in scores if key.startswith("map")]
    rows = [(label, *values.values()) for label, values in scores["classes"].items()]
    print_table(
        f"Average precision in percent at each IoU, by the {protocol} protocol: "
        f"{scores['detections']} detections, {scores['instances']} true instances",
        ["", *(key.partition("@")[2] or "mean" for key in keys)],
        [*rows, ("mAP", *(scores[key] for key in keys))],
    )
