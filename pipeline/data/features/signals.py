"""One recording as its file gave it: a row per sample, with its times and its columns' roles."""

import math
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np

from pipeline.data.time_axis import TimeAxis
from pipeline.segments import Floats, Ints


@lru_cache(maxsize=16)
def _positions(width: int) -> list[str]:
    return [str(at) for at in range(width)]


@dataclass
class Signal:
    array: Floats | Path  # or the .npy file that holds it, so that many need little memory
    shape: tuple[int, ...]
    time_axis: int | None = None  # which axis of the array is time, once that is known
    header: list[str] | None = None  # the columns' names; positions, unless `named`
    named: bool = False
    headings: list[str] = field(default_factory=list)  # all header cells of each column
    file_columns: list[str] = field(default_factory=list)  # with those of text
    clocks: dict[int, int] = field(default_factory=dict)  # an array's leading ones, by time axis
    left_out: dict[str, str] = field(default_factory=dict)  # the reason, by column
    tracked: bool = False  # by a pose tracker
    video_frames: int = 0  # where the samples were extracted from a video
    part: str = ""  # its id, in a table of many recordings
    fps: float | None = None  # where the file states it apart from a clock
    clock: TimeAxis | None = None  # in seconds
    unitless: TimeAxis | None = None  # in the unknown unit of a time column
    numbers: TimeAxis | None = None  # in frame numbers
    rows: int = 0  # in the file, where lost frames were put back
    present: TimeAxis | None = None  # then, the sample of each of these rows
    sample_of_row: Ints | None = None  # for each row as given, where rows were moved
    notes: list[str] = field(default_factory=list)

    @property
    def samples(self) -> int:
        return self.shape[self.time_axis or 0]

    @property
    def names(self) -> list[str]:
        return self.header or _positions(math.prod(self.shape) // self.samples)

    def stored(self) -> Floats:
        if isinstance(self.array, Path):  # NumPy would resolve a Path, which takes as long again
            return np.load(str(self.array), mmap_mode="r").reshape(self.shape)
        return self.array.reshape(self.shape)

    def values(self) -> Floats:
        """Samples × columns. Further axes, such as joints × coordinates, are flattened."""
        return np.moveaxis(self.stored(), self.time_axis or 0, 0).reshape(self.samples, -1)

    def spilled(self, path: Path) -> Self:
        np.save(path, self.stored())
        return replace(self, array=path, sample_of_row=None)
