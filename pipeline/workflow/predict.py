"""Label new recordings with a saved model."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from pipeline.config import Config
from pipeline.console import track
from pipeline.data.activity import in_column_order
from pipeline.data.features import read_table
from pipeline.data.layout import SUFFIXES, entries
from pipeline.data.orientation import smoother_axis
from pipeline.data.table import Table, leading_clocks
from pipeline.data.windows import window_width
from pipeline.decoding.tables import segment_table
from pipeline.errors import UserError, reading
from pipeline.models.devices import find_devices
from pipeline.output import OutputFolder
from pipeline.segmenter import Segmenter
from pipeline.segments import Floats
from pipeline.threads import one_thread
from pipeline.video.files import is_video, require_extra


def _recordings(paths: list[Path]) -> dict[str, Path]:
    recordings: dict[str, Path] = {}
    for given in paths:
        files = (
            [p for p in entries(given) if p.suffix.lower() in SUFFIXES or is_video(p)]
            if given.is_dir()
            else [given]
        )
        if not files:
            raise UserError(f"{given} holds no recordings; give {', '.join(SUFFIXES)} files")
        for path in files:
            if recordings.setdefault(path.stem, path) != path:
                raise UserError(
                    f"{recordings[path.stem]} and {path} would both be {path.stem}.csv; rename one"
                )
    return recordings


def _frames(table: Table, width: int, frames_in: str) -> Floats:
    """The table with a row per frame, taking the model's width as the clue."""
    readings = {"rows": table.values, "columns": table.values.T}
    stated = table.frames_in if frames_in == "auto" else frames_in
    fitting = {
        axis: frames[:, frames.shape[1] - width :]
        for axis, frames in readings.items()
        if stated in (None, axis) and 0 <= frames.shape[1] - width <= leading_clocks(frames)
    }
    if len(fitting) > 1:
        return fitting[smoother_axis(table.values) or "rows"]
    return next(iter(fitting.values()), readings[stated or "rows"])


def _video_reader(config: Config, from_video: bool) -> Callable[[Path], Table]:
    """Extracts features as they were extracted for training. The networks load on first use."""

    @cache
    def extractor() -> Any:
        require_extra()
        from pipeline.video.features import Extractor

        return Extractor(config.extract, find_devices(config.train.device)[0])

    def read(video: Path) -> Table:
        if not from_video:
            raise UserError(f"{video}: this model was not trained on video; give a feature file")
        with TemporaryDirectory() as scratch, one_thread():
            extractor().write(video, Path(scratch))
            return Table(np.load(Path(scratch, "features.npy")), frames_in="rows")

    return read


def predict_files(model: Path, paths: list[Path], out: Path, settings: dict[str, object]) -> int:
    segmenter = Segmenter.load(model)
    segmenter.set_params(params=segmenter.model_.params | settings)
    config: Config = segmenter.config
    width = segmenter.model_.width // (
        window_width(config.data.window) if config.data.window else 1
    )
    extract = _video_reader(config, from_video="extract.backbone" in segmenter.model_.params)
    tables = {}
    for name, path in track(_recordings(paths).items(), "Predicting"):
        table = extract(path) if is_video(path) else read_table(path, config.data)
        with reading(path, "export the recording again"):
            frames = _frames(table, width, config.data.frames_in)
            ordered = in_column_order(frames, table.columns, segmenter.model_.columns)
            decoded = segmenter.segment(ordered)
        tables[f"{name}.csv"] = segment_table(decoded).encode()
    output = OutputFolder(out)
    with output.locked():
        output.write(tables)
    return len(tables)
