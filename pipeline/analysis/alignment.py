"""Line a recording's visits up with those of the training recordings."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pipeline.analysis.visits import Visits, sample_of
from pipeline.segments import NONE, Floats, Ints

MOST_VISITS = 400  # alignment is quadratic, so only this many of the longest visits take part
FLICKER = 0.25  # a visit below this share of its step's median duration is taken for noise


def align(visits: Visits, steps: Ints, durations: Floats) -> Ints:
    """(others, visits): each visit's partner among another recording's visits, or NONE.

    The others' `steps` and `durations` are (others, most visits). This is the longest common
    subsequence, in which a pair weighs the root of its shorter duration.
    """
    others, width = steps.shape
    best = np.zeros((len(visits) + 1, others, width + 1))
    for at, (step, duration) in enumerate(zip(visits.steps, visits.durations, strict=True)):
        paired = best[at, :, :-1] + (steps == step) * np.sqrt(np.minimum(durations, duration))
        best[at + 1, :, 1:] = np.maximum.accumulate(np.maximum(best[at, :, 1:], paired), axis=1)
    partners = np.full((others, len(visits)), NONE)
    rows, ends = np.arange(others), np.full(others, width)
    for at in reversed(range(len(visits))):
        reached = best[at + 1, rows, ends]
        gained = reached > best[at, rows, ends]
        ends = np.where(gained, np.argmax(best[at + 1] >= reached[:, None], axis=1) - 1, ends)
        partners[gained, at] = ends[gained]
    return partners


@dataclass(frozen=True)
class Alignment:
    """One recording beside several others."""

    visits: Visits
    steps: Ints  # (others, most visits), filled up with NONE
    durations: Floats  # likewise, with 0
    partners: Ints  # (others, visits)

    @cached_property
    def paired(self) -> NDArray[np.bool_]:
        return self.partners != NONE

    @cached_property
    def partner_durations(self) -> Floats:
        """(others, visits), and 0 where a visit has no partner."""
        return np.take_along_axis(self.durations, self.partners, axis=1) * self.paired

    @cached_property
    def lacking(self) -> NDArray[np.bool_]:
        """(others, most visits): their visits that have no partner in the recording."""
        lacking = self.steps != NONE
        lacking[np.nonzero(self.paired)[0], self.partners[self.paired]] = False
        return lacking


class Panel:
    """Training recordings, spread over the whole set, that every recording is compared with."""

    def __init__(self, training: Mapping[str, Visits], steps: int) -> None:
        self.steps = steps
        all_steps = np.concatenate([visits.steps for visits in training.values()])
        durations = np.concatenate([visits.durations for visits in training.values()])
        self.medians = np.zeros(steps)  # of a visit's duration
        for step in np.unique(all_steps):
            self.medians[step] = np.median(durations[all_steps == step])
        names = list(training)
        chosen = (names[at] for at in sample_of(len(names)))
        self.members = {name: self.steadied(training[name]) for name in chosen}
        shape = len(self.members), max(1, *map(len, self.members.values()))
        self._steps, self._durations = np.full(shape, NONE), np.zeros(shape)
        for row, visits in enumerate(self.members.values()):
            self._steps[row, : len(visits)] = visits.steps
            self._durations[row, : len(visits)] = visits.durations

    def steadied(self, visits: Visits) -> Visits:
        """Without the flickers, which would pass for changes of order."""
        visits = visits.only(visits.durations >= FLICKER * self.medians[visits.steps])
        if len(visits) <= MOST_VISITS:
            return visits
        return visits.only(np.argsort(np.argsort(-visits.durations)) < MOST_VISITS)

    def align(self, visits: Visits, without: str | None = None) -> Alignment:
        """`without` names a training recording, which must not vouch for itself."""
        others = [name != without for name in self.members]
        visits, steps, durations = (
            self.steadied(visits),
            self._steps[others],
            self._durations[others],
        )
        return Alignment(visits, steps, durations, align(visits, steps, durations))
