"""Clips from plain feature sequences: short windows serve as chunks and as tracklets."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pipeline.data.features.table import Columns
from pipeline.data.features.unlabelled import read_unlabelled
from pipeline.states.clips import Clip, window_count
from pipeline.states.config import StatesConfig
from pipeline.states.limits import check_clip, check_total
from pipeline.support.console import note
from pipeline.support.errors import UserError, reading, some
from pipeline.support.output import OutputFolder


@dataclass(frozen=True)
class Form:
    """What a model expects of new clips."""

    widths: tuple[int, int]  # of chunks and of tracklets
    unit: str = "seconds"  # or frames, where no rate is known
    columns: list[str] | None = None


def read_sequences(
    files: Mapping[str, Path], config: StatesConfig, output: OutputFolder, expected: Form | None
) -> tuple[list[Clip], Form]:
    data, lengths = config.data, (config.clips.chunk_seconds, config.clips.tracklet_seconds)
    columns = Columns(expected.widths[0], expected.columns) if expected else None
    with output.scratch() as scratch:
        read = read_unlabelled(files, data, scratch, columns, config.run.workers)
        if not read.fps:
            note("no rate is known, so times are frame numbers; set data.fps for seconds")
        elif missing := [name for name in files if name not in read.fps]:
            raise UserError(f"only some clips state their rate, not {some(missing)}; set data.fps")
        rates = {name: read.fps.get(name, 1 / data.samples_a_frame) for name in files}
        windows = 0
        for name, frames in read.features.items():
            counts = [window_count(len(frames), rates[name], seconds) for seconds in lengths]
            with reading(files[name], "export it again"):
                check_clip(*counts)
            windows += sum(counts)
        check_total(windows * read.columns.width)
        clips = [Clip.from_sequence(n, x, rates[n], *lengths) for n, x in read.features.items()]
    width, unit = read.columns.width, "seconds" if read.fps else "frames"
    return clips, Form((width, width), unit, read.columns.names)
