"""Where a recording departs from the training recordings.

A recording is lined up with many others, and a difference counts only if it shows against nearly
all of them. So a loop or an option that some recordings share is no deviation.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from pipeline.analysis.alignment import Alignment, Panel
from pipeline.analysis.visits import Visits, typical_duration
from pipeline.segments import NONE, Ints

Kind = Literal["missing", "extra", "repeated", "misplaced", "overlong"]
KINDS: tuple[Kind, ...] = get_args(Kind)
# Noise that adds a visit shows as any of three kinds, so they share one limit.
SORT = {kind: "surplus" if kind in ("extra", "repeated", "misplaced") else kind for kind in KINDS}

FEWEST_RECORDINGS = 5  # fewer cannot say what is usual
RARE = 0.1  # the most of the other recordings that may share a deviation
LONG_RATIO, LONG_SPREADS = 2.0, 3.0  # overlong: times the median, and robust deviations of the log
# A kind of difference that many training recordings show is the procedure's own variety, or the
# model's noise. Then only those count that are FENCE times the size which this share stays under.
# Departures from a course have passed a limit of their own, so their share is lower.
ORDINARY, ORDINARY_ON_COURSE, FENCE = 0.9, 0.8, 1.25
# The course cannot show a step of under this share of a typical visit. Its visits are compared,
# if no greater share of the other recordings differ in them.
SHORT, STEADY = 0.5, 0.02


@dataclass(frozen=True)
class Deviation:
    kind: Kind
    step: int  # NONE if it is extra, and resembles no step
    start: int  # in frames; a missing step has no length, and lies where it was expected
    stop: int
    duration: float  # of the visit; 0 if it is missing
    usual: float  # the median duration of the visit in the other recordings; 0 if they lack it
    share: float  # of the other recordings, against which the difference shows
    after: int  # the step before it, or NONE
    # The visits made or left out, of which `step` is the largest. Empty if it is no whole visit.
    steps: list[int] = field(default_factory=list)

    @property
    def size(self) -> float:
        """The time that is too much or too little."""
        return (
            self.duration - self.usual if self.kind == "overlong" else self.duration or self.usual
        )


def _at_visit(kind: Kind, visits: Visits, index: int, usual: float, share: float) -> Deviation:
    return Deviation(
        kind,
        int(visits.steps[index]),
        int(visits.starts[index]),
        int(visits.stops[index]),
        float(visits.durations[index]),
        usual,
        share,
        int(visits.steps[index - 1]) if index else NONE,
        [int(visits.steps[index])],
    )


def _missing(alignment: Alignment, step: int, share: float) -> Deviation:
    """It is put in the gap between visits where most of the others have it."""
    visits = alignment.visits
    others, places = np.nonzero(alignment.lacking & (alignment.steps == step))
    earlier = alignment.paired[others] & (alignment.partners[others] < places[:, None])
    gaps = np.max(earlier * np.arange(1, len(visits) + 1), axis=1, initial=0)
    gap = int(np.bincount(gaps).argmax())
    frame, after = (int(visits.stops[gap - 1]), int(visits.steps[gap - 1])) if gap else (0, NONE)
    usual = float(np.median(alignment.durations[others, places][gaps == gap]))
    return Deviation("missing", step, frame, frame, 0, usual, share, after, [step])


def _tally(steps: Ints, counted: NDArray[np.bool_], step_count: int) -> Ints:
    """(others, steps) from (others, visits), with each step's counts sorted from the least."""
    cells = (np.arange(len(counted))[:, None] * step_count + steps)[counted]
    return np.sort(
        np.bincount(cells, minlength=len(counted) * step_count).reshape(-1, step_count), 0
    )


def _out_of_sequence(alignment: Alignment, steps: int) -> Iterator[Deviation]:
    """Counted by step, since the others may disagree on which of its visits is the odd one."""
    visits, unpaired = alignment.visits, ~alignment.paired
    surplus = _tally(visits.steps, unpaired, steps)
    lack = _tally(alignment.steps, alignment.lacking, steps)
    usual_counts = _tally(alignment.steps, alignment.steps != NONE, steps)[len(surplus) // 2]
    counts, nearly_all = visits.counts(steps), int(RARE * len(surplus))
    for step in np.flatnonzero(surplus[nearly_all]):
        kind: Kind = "extra"
        usual, share = 0.0, float(np.mean(surplus[:, step] > 0))
        if usual_counts[step]:
            kind = "repeated" if counts[step] > usual_counts[step] else "misplaced"
            usual = float(np.median(alignment.durations[alignment.steps == step]))
        own = np.flatnonzero(visits.steps == step)
        oddest = own[np.argsort(-unpaired[:, own].sum(axis=0), kind="stable")]
        for index in oddest[: surplus[nearly_all, step]]:
            yield _at_visit(kind, visits, index, usual, share)
    for step in np.flatnonzero((lack[nearly_all] > 0) & (counts < usual_counts)):
        yield _missing(alignment, int(step), float(np.mean(lack[:, step] > 0)))


def _overlong(alignment: Alignment) -> Iterator[Deviation]:
    """Against the visits that it pairs with: a step may take longer at one place than another."""
    visits, paired, theirs = alignment.visits, alignment.paired, alignment.partner_durations
    partners = paired.sum(axis=0)
    exceeded = np.sum(paired & (visits.durations >= LONG_RATIO * theirs), axis=0)
    for index in np.flatnonzero((2 * exceeded >= partners) & (partners >= FEWEST_RECORDINGS - 1)):
        duration, others = visits.durations[index], theirs[paired[:, index], index]
        usual = float(np.median(others))
        spread = 1.4826 * np.median(np.abs(np.log(others / usual)))
        share = float(np.mean(others < duration))
        if duration >= usual * max(LONG_RATIO, np.exp(LONG_SPREADS * spread)) and share >= 1 - RARE:
            yield _at_visit("overlong", visits, int(index), usual, share)


def _joined(deviations: list[Deviation]) -> list[Deviation]:
    """Odd visits in a row are one detour, and steps that are missing in a row are one gap."""
    joined: list[Deviation] = []
    for found in sorted(deviations, key=lambda found: (found.start, found.stop)):
        last = joined[-1] if joined else None
        if last and bool(last.duration) == bool(found.duration) and found.start <= last.stop:
            largest = max(last, found, key=lambda one: one.size)
            is_within = found.duration and found.stop <= last.stop
            steps = last.steps if is_within else last.steps + found.steps
            joined[-1] = replace(
                largest, start=last.start, stop=max(last.stop, found.stop), steps=steps
            )
        else:
            joined.append(found)
    return joined


class Judge:
    """Finds deviations from a training set.

    Where its recordings share a course, give each one's `departures` from that, here and for a new
    one. They take the place of the differences between visits, except in short steps.
    """

    def __init__(
        self,
        training: Mapping[str, Visits],
        panel: Panel,
        departures: Mapping[str, Sequence[Deviation]] | None = None,
    ) -> None:
        self._panel = panel
        self.able = len(training) >= FEWEST_RECORDINGS
        self._training = {name: self._differences(v, name) for name, v in training.items()}
        visit = typical_duration(np.concatenate([v.durations for v in training.values()]))
        self._short = panel.medians < SHORT * visit
        self._differing = Counter(
            s for own in self._training.values() for s in {d.step for d in own}
        )
        for name, own in (departures or {}).items():
            self._training[name] = self._combined(own, self._training[name], itself=1)
        self._limits = {}
        for kind in KINDS:
            largest = [
                max((d.size for d in differences if SORT[d.kind] == SORT[kind]), default=0)
                for differences in self._training.values()
            ]
            ordinary = np.quantile(
                largest, ORDINARY_ON_COURSE if departures else ORDINARY, method="lower"
            )
            self._limits[kind] = FENCE * ordinary

    def _differences(self, visits: Visits, without: str | None) -> list[Deviation]:
        if not self.able:
            return []
        alignment = self._panel.align(visits, without)
        return [*_out_of_sequence(alignment, self._panel.steps), *_overlong(alignment)]

    def _combined(
        self, departures: Sequence[Deviation], differences: list[Deviation], itself: int = 0
    ) -> list[Deviation]:
        def counts(found: Deviation) -> bool:
            steady = self._differing[found.step] - itself <= STEADY * len(self._training)
            told = any(
                found.step in other.steps
                or (found.start <= other.stop and found.stop >= other.start)
                for other in departures
            )
            return self._short[found.step] and steady and not told

        return [*departures, *filter(counts, differences)]

    def _notable(self, differences: list[Deviation]) -> list[Deviation]:
        return _joined([found for found in differences if found.size >= self._limits[found.kind]])

    def of_training(self, name: str) -> list[Deviation]:
        """A training recording's deviations from the others."""
        return self._notable(self._training[name])

    def of_new(
        self, visits: Visits, departures: Sequence[Deviation] | None = None
    ) -> list[Deviation]:
        found = self._differences(visits, None)
        return self._notable(found if departures is None else self._combined(departures, found))
