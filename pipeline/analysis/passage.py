"""A recording's way along the course, and how long the training recordings take over it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.segments import Floats, Ints, Segments

STRETCH = 1.3  # in typical visits: the stretches that are timed
PACE = 1.5  # a recording that is slower or faster throughout is forgiven up to this factor


class Span(NamedTuple):
    start: int
    stop: int


class Detour(NamedTuple):
    frames: Span
    phase: int  # after which the course was left
    resembles: int  # a step, or NONE


@dataclass(frozen=True)
class Passage:
    arrivals: Ints  # (phases + 1,) the frame at which each phase begins, and then the end
    detours: list[Detour]

    @cached_property
    def leaps(self) -> list[Span]:
        """The phases that it left out. A single one is only haste."""
        return [run for run in runs(np.diff(self.arrivals) == 0) if run.stop - run.start > 1]


@dataclass(frozen=True)
class Timing:
    arrivals: Ints  # (training recordings, phases + 1)
    steps: Ints  # (phases,) the step that most of them are in
    visit: float  # the frames in a typical visit

    @property
    def phases(self) -> int:
        return len(self.steps)

    @cached_property
    def stages(self) -> Segments:
        """The course as visits to steps, measured in phases."""
        return Segments.from_frames(self.steps)

    def phases_in(self, visits: float) -> int:
        share = min(visits * self.visit / np.median(self.arrivals[:, -1]), 1)
        return max(1, round(share * self.phases))

    @cached_property
    def stretch(self) -> int:
        return self.phases_in(STRETCH)

    def pace(self, arrivals: Ints) -> float:
        """How many times as long as usual most stretches take, of those that were not left out."""
        ratios = self._stretches(arrivals) / self._usual_stretches
        ratios = ratios[ratios > 1 / PACE**2]
        return float(np.clip(np.median(ratios), 1 / PACE, PACE)) if len(ratios) else 1

    @cached_property
    def paced(self) -> Floats:
        """The arrivals, had all kept the same pace."""
        return np.array([own / self.pace(own) for own in self.arrivals])

    def _stretches(self, arrivals: Ints) -> Ints:
        return arrivals[..., self.stretch :] - arrivals[..., : -self.stretch] + 1

    @cached_property
    def _usual_stretches(self) -> Floats:
        medians: Floats = np.median(self._stretches(self.arrivals), axis=0)
        return medians


def runs(flags: NDArray[np.bool_]) -> list[Span]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return [Span(*pair) for pair in edges.reshape(-1, 2).tolist()]
