"""A recording as the sequence of its visits to steps."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pipeline.segments import NONE, Floats, Ints, Segments

SAMPLE = 40  # recordings; more change little


@dataclass(frozen=True, eq=False)
class Visits:
    """Each array is (visits,). A visit goes on across unassigned frames, so neighbours differ."""

    steps: Ints
    starts: Ints  # in frames
    stops: Ints
    durations: Floats  # of the step's own frames, in seconds or, at a rate of 1, in frames

    @classmethod
    def of(cls, segments: Segments, rate: float = 1) -> Self:
        every = cls(segments.values, segments.starts, segments.stops, segments.lengths / rate)
        return every.only(segments.values != NONE)

    def __len__(self) -> int:
        return len(self.steps)

    def only(self, kept: NDArray[np.bool_]) -> Self:
        """These visits, with any that become neighbours in the same step joined."""
        steps = self.steps[kept]
        firsts = np.flatnonzero(np.diff(steps, prepend=NONE))
        return type(self)(
            steps[firsts],
            self.starts[kept][firsts],
            np.maximum.reduceat(self.stops[kept], firsts),
            np.add.reduceat(self.durations[kept], firsts),
        )

    def times(self, steps: int) -> Floats:
        """(steps,): the time spent in each."""
        return np.bincount(self.steps, self.durations, steps).astype(float)

    def counts(self, steps: int) -> Ints:
        return np.bincount(self.steps, minlength=steps)

    def transitions(self) -> Counter[tuple[int, int]]:
        return Counter(pairwise(self.steps.tolist()))


def typical_duration(durations: Floats | Ints) -> float:
    """That of the visit which holds the median moment, so that flickers hardly count."""
    ranked = np.sort(np.append(durations, 0))
    return float(ranked[np.searchsorted(np.cumsum(ranked), ranked.sum() / 2)])


def sample_of(recordings: int) -> list[int]:
    """The training recordings that others are compared with, spread over the whole set."""
    return list(
        np.linspace(0, recordings - 1, min(recordings, SAMPLE)).round().astype(int).tolist()
    )
