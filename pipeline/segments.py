"""A recording cut into half-open frame ranges, each with a step, label or code."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]

NONE = -1  # the background label, and the step of an unassigned frame


@dataclass(frozen=True, eq=False)
class Segments:
    """Segments that tile a recording from frame 0. None is empty, and neighbours differ."""

    stops: Ints
    values: Ints

    @classmethod
    def from_stops(cls, stops: ArrayLike, values: ArrayLike) -> Self:
        """Drops empty ranges and joins equal neighbours."""
        stops, values = np.asarray(stops, np.int64), np.asarray(values, np.int64)
        filled = np.diff(stops, prepend=0) > 0
        stops, values = stops[filled], values[filled]
        last_of_run = np.ones(len(values), bool)
        last_of_run[:-1] = values[1:] != values[:-1]
        return cls(stops[last_of_run], values[last_of_run])

    @classmethod
    def from_frames(cls, values: ArrayLike) -> Self:
        return cls.from_stops(np.arange(1, np.size(values) + 1), values)

    @classmethod
    def from_json(cls, stored: dict[str, list[int]]) -> Self:
        return cls(np.array(stored["stops"], np.int64), np.array(stored["values"], np.int64))

    def to_json(self) -> dict[str, list[int]]:
        return {"stops": self.stops.tolist(), "values": self.values.tolist()}

    def __len__(self) -> int:
        return len(self.stops)

    @property
    def starts(self) -> Ints:
        return np.concatenate(([0], self.stops))[:-1]

    @property
    def lengths(self) -> Ints:
        return self.stops - self.starts

    @property
    def frames(self) -> int:
        return int(self.stops[-1]) if len(self) else 0

    def rows(self) -> list[tuple[int, int, int]]:
        """(start, stop, value) for each segment."""
        columns = self.starts.tolist(), self.stops.tolist(), self.values.tolist()
        return list(zip(*columns, strict=True))

    def to_frames(self) -> Ints:
        return np.repeat(self.values, self.lengths)

    def at(self, frames: Ints) -> Ints:
        return self.values[np.searchsorted(self.stops, frames, side="right")]

    def trimmed(self, frames: int) -> Self:
        if frames >= self.frames:
            return self
        return self.from_stops(np.minimum(self.stops, frames), self.values)

    def coarsened(self, cells: int) -> Self:
        """At most this many segments, for drawing."""
        if len(self) <= cells:
            return self
        stops = np.arange(1, cells + 1) * self.frames // cells
        return self.from_stops(stops, self.at(stops - 1))


def equal_split(frames: int, steps: int) -> Segments:
    return Segments.from_stops(np.ceil(np.arange(1, steps + 1) * frames / steps), np.arange(steps))
