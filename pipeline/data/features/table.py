"""A recording's numbers as stored, before it is known which axis is time."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pipeline.segments import Floats


@dataclass
class Table:
    values: Floats
    columns: list[str] | None = None
    frames_in: str | None = None  # "rows" or "columns", where the file itself shows it
    fps: float | None = None
    ignored: tuple[str, ...] = ()  # columns of text or labels


@dataclass(frozen=True)
class Columns:
    """The features of a frame."""

    width: int
    names: list[str] | None = None  # where the files had a header
    preparation: dict[str, Any] = field(default_factory=dict)  # JSON; a model keeps it as it is


def in_column_order(frames: Floats, columns: list[str] | None, wanted: list[str] | None) -> Floats:
    """Where two headers hold the same names in another order, the names decide."""
    if not columns or not wanted or len(columns) != frames.shape[1]:
        return frames
    have, want = [name.lower() for name in columns], [name.lower() for name in wanted]
    if have == want or sorted(have) != sorted(set(want)):
        return frames
    return frames[:, [have.index(name) for name in want]]


def is_clock(values: Floats) -> bool:
    """Whether a series rises by nearly even steps, as an index or a time does."""
    if len(values) < 10 or not values[0] < values[1] < values[2]:
        return False
    steps = np.diff(values.astype(np.float64))
    typical = np.median(steps)
    return bool((steps > 0).all() and np.median(np.abs(steps - typical)) < 0.25 * typical)


def leading_clocks(frames: Floats) -> int:
    """How many of the first two columns are an index or a time. One feature always remains."""
    count = 0
    while count < min(2, frames.shape[1] - 1) and is_clock(frames[:, count]):
        count += 1
    return count
