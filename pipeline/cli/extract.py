"""`hvq extract`."""

from pathlib import Path
from typing import Annotated

import typer

from pipeline.cli.options import Out, ParamsFile, Settings
from pipeline.config import Config
from pipeline.support.console import note
from pipeline.support.errors import UserError
from pipeline.support.parameters import parse_settings

KEYS = "extract", "run.jobs", "run.scheduler", "train.device"


def extract(
    videos: Annotated[
        Path, typer.Argument(help="A video, or a folder of them, flat or by activity.")
    ],
    out: Out,
    settings: Settings = None,
    params: ParamsFile = None,
) -> None:
    """Turn videos into a data folder of features.

    It reads the keys extract.backbone (resnet50, resnet18, dinov2, two-stream, i3d or none),
    extract.weights, extract.size, extract.rate, extract.columns, extract.flow, extract.stride,
    extract.fps, run.jobs, run.scheduler and train.device.
    """
    config = Config.load(params).adjusted(parse_settings(settings or []), KEYS, "has no effect")
    from pipeline.data.features.extraction import Extraction
    from pipeline.video.extract import extract_videos
    from pipeline.video.files import require_videos

    found = require_videos(videos)
    for name, source in Extraction.read(out).recordings.items():
        if name not in found and Path(source.video).exists():
            raise UserError(
                f"{out} holds the features of {source.video}, which would be lost; "
                "choose another --out"
            )
    errors = extract_videos(videos, out, config.extract, config.run, config.train.device)
    for error in errors:
        note(error)
    typer.echo(f"Features of {len(found) - len(errors)} video(s): {out}")
    if errors:
        raise UserError(f"{len(errors)} of {len(found)} videos could not be read; see above")
