"""Clips from plain feature sequences: short windows serve as chunks and as tracklets."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from pipeline.data.features.table import Columns
from pipeline.data.features.unlabelled import read_unlabelled
from pipeline.data.time_axis import TimeAxis
from pipeline.states.clips import Clip, window_count
from pipeline.states.config import Cutting, StatesConfig
from pipeline.states.limits import check_clip, check_total
from pipeline.states.time_scale import fitted_windows
from pipeline.support.console import note
from pipeline.support.errors import UserError, reading, some
from pipeline.support.output import OutputFolder


@dataclass(frozen=True)
class Form:
    """What a model expects of new clips."""

    widths: tuple[int, int]  # of chunks and of tracklets
    unit: str = "seconds"  # or frames, where no rate is known
    columns: list[str] | None = None
    preparation: dict[str, Any] = field(default_factory=dict)


class Cut(NamedTuple):
    clips: list[Clip]
    form: Form
    cutting: Cutting  # with the lengths that were used


def read_sequences(
    files: Mapping[str, Path],
    config: StatesConfig,
    output: OutputFolder,
    expected: Form | None,
    linked: bool = False,
) -> Cut:
    """With `linked`, boxes will take the place of these tracklets."""
    data, columns = config.data, None
    if expected:
        columns = Columns(expected.widths[0], expected.columns, expected.preparation)
    with output.scratch() as scratch:
        read = read_unlabelled(files, data, scratch, columns, config.run.workers)
        if not read.times:
            note("no rate is known, so times are frame numbers; set data.fps for seconds")
        elif missing := [name for name in read.features if name not in read.times]:
            raise UserError(f"only some clips state their rate, not {some(missing)}; set data.fps")
        axes = read.times or dict.fromkeys(read.features, TimeAxis(1 / data.samples_a_frame))
        rows, fps = list(map(len, read.features.values())), median(a.fps for a in axes.values())
        cutting, windows = fitted_windows(config.clips, rows, fps, linked), 0
        for name, frames in read.features.items():
            counts = [window_count(len(frames), axes[name].fps, s) for s in cutting.lengths]
            with reading(read.files[name], "export it again"):
                check_clip(*counts)
            windows += sum(counts)
        check_total(windows * read.columns.width)
        clips = [
            Clip.from_sequence(n, x, axes[n], *cutting.lengths) for n, x in read.features.items()
        ]
    width, unit = read.columns.width, "seconds" if read.times else "frames"
    return Cut(
        clips, Form((width, width), unit, read.columns.names, read.columns.preparation), cutting
    )
