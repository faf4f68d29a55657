"""Deviations from the course, judged by the time that they cost or save.

People differ in how a step looks, and the features show that too. So a detour or a leap counts only
if the recording takes much more, or less, time at that place than the training recordings do.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from pipeline.analysis.deviations import LONG_RATIO, Deviation, Kind
from pipeline.analysis.passage import Detour, Passage, Span, Timing, runs
from pipeline.segments import NONE, Floats, Ints, Segments

# In typical visits: the least time that counts, the same for an overlong visit, and what is timed
# on either side of a detour or a leap.
LEAST, LEAST_OVERLONG, MARGIN = 0.4, 0.7, 0.15
# A time must lie so many times as far from the median as this share of the training recordings do.
ORDINARY, FENCE = 0.95, 2.75
MOST = 0.6  # of a visit, for it to be missing; of an excess of time, for a detour to explain it
Number = float | np.floating[Any]


def _longest(theirs: Floats, least: float) -> Floats:
    """The most that is ordinary. By ratios, since where times vary much they have a long tail."""
    usual, ordinary = np.quantile(theirs, [0.5, ORDINARY], axis=0)
    longest: Floats = np.maximum(usual + least, usual * (ordinary / (usual + 1)) ** FENCE)
    return longest


def _shortest(theirs: Floats, least: float) -> float:
    usual, ordinary = np.quantile(theirs, [0.5, 1 - ORDINARY])
    return float(usual - np.maximum(least, FENCE * (usual - ordinary)))


class _Comparison:
    """One recording's passage beside those of the training recordings."""

    def __init__(self, passage: Passage, segments: Segments, timing: Timing) -> None:
        self._passage, self._timing, self._stages = passage, timing, timing.stages
        self._paced = passage.arrivals / timing.pace(passage.arrivals)
        self._segments = segments
        self._least, self._margin = LEAST * timing.visit, timing.phases_in(MARGIN)

    def _times(self, first: Ints | int, stop: Ints | int, margin: int = 0) -> tuple[Floats, Floats]:
        """From one phase to another: the recording's frames, and each training recording's."""
        first, stop = np.maximum(first - margin, 0), np.minimum(stop + margin, self._timing.phases)
        theirs = self._timing.paced
        return self._paced[stop] - self._paced[first], theirs[:, stop] - theirs[:, first]

    def _deviation(
        self, kind: Kind, step: int, frames: Span, usual: Number, share: Number
    ) -> Deviation:
        """Its ends are moved to where the decoded steps change, if that is near."""
        changes = np.append(0, self._segments.stops)
        nearest = changes[np.abs(changes[:, None] - frames).argmin(axis=0)]
        start, stop = np.where(np.abs(nearest - frames) < self._least / 2, nearest, frames).tolist()
        after = self._segments.at(np.array(start - 1)).item() if start else NONE
        numbers = stop - start, float(usual), float(share)
        return Deviation(kind, int(step), start, stop, *numbers, after, [int(step)])

    def detours(self) -> Iterator[Deviation]:
        for detour in self._passage.detours:
            # One that is made in place of other phases costs no time, and counts all the same.
            first, stop = next(
                (leap for leap in self._passage.leaps if _replaces(detour, leap)),
                (detour.phase + 1, detour.phase + 1),
            )
            own, theirs = self._times(first - 1, stop, self._margin)
            own = own + np.median(self._times(first, stop)[1])
            if own >= _longest(theirs, self._least):
                kind: Kind = "extra" if detour.resembles == NONE else "repeated"
                share = np.mean(own > theirs)
                yield self._deviation(kind, detour.resembles, detour.frames, 0, share)

    def missing(self) -> Iterator[Deviation]:
        stages = self._stages
        for leap in self._passage.leaps:
            own, theirs = self._times(*leap, self._margin)
            instead = (d.frames for d in self._passage.detours if _replaces(d, leap))
            own = own - sum(stop - start for start, stop in instead)
            if own > _shortest(theirs, self._least):
                continue
            lost = np.minimum(stages.stops, leap.stop) - np.maximum(stages.starts, leap.start)
            whole = lost >= MOST * stages.lengths
            largest = np.argmax(lost * whole if whole.any() else lost)
            frames, usual = self._frames(leap.start, leap.start), np.median(self._times(*leap)[1])
            found = self._deviation(
                "missing", stages.values[largest], frames, usual, np.mean(own < theirs)
            )
            # The decoder may have put a trace of the missing step there, so the course says this.
            after = np.append(NONE, stages.values)[np.argmax(whole)].item()
            yield replace(found, after=after, steps=stages.values[whole].tolist())

    def overlong(self) -> Iterator[Deviation]:
        """Visits, and then any stretch, since the model may have split or joined steps."""
        stages, width = self._stages, self._timing.stretch
        long_stages = self._excess(stages.starts, stages.stops) >= 1
        for stage in np.flatnonzero(long_stages).tolist():
            yield self._overlong(stage, stages.starts[stage], stages.stops[stage])
        firsts = np.arange(self._timing.phases - width + 1)
        excess = self._excess(firsts, firsts + width)
        for run in runs(excess >= 1):
            first = run.start + int(np.argmax(excess[run.start : run.stop]))
            starts, stops = np.clip([stages.starts, stages.stops], first, first + width)
            own, theirs = self._times(starts, stops)
            stage = int(np.argmax(own - np.median(theirs, axis=0)))
            if not long_stages[stage]:
                yield replace(self._overlong(stage, first, first + width), steps=[])

    def _excess(self, firsts: Ints, stops: Ints) -> Floats:
        """The times between these phases, as multiples of the longest ordinary ones."""
        own, theirs = self._times(firsts, stops)
        longest = _longest(theirs, LEAST_OVERLONG * self._timing.visit)
        excess: Floats = own / np.maximum(longest, LONG_RATIO * np.median(theirs, axis=0))
        return excess

    def _overlong(self, stage: int, first: int, stop: int) -> Deviation:
        own, theirs = self._times(first, stop)
        step = self._stages.values[stage]
        usual, share = np.maximum(np.median(theirs), 1), np.mean(own > theirs)
        return self._deviation("overlong", step, self._frames(first, stop), usual, share)

    def _frames(self, first: int, stop: int) -> Span:
        return Span(*self._passage.arrivals[[first, stop]].tolist())


def _replaces(detour: Detour, leap: Span) -> bool:
    return leap.start == detour.phase + 1


def departures(passage: Passage, segments: Segments, timing: Timing) -> list[Deviation]:
    """With durations in frames. What one change causes in several ways is reported once."""
    comparison = _Comparison(passage, segments, timing)
    found = list(comparison.detours())
    for long in comparison.overlong():
        within = [other for other in found if other.start < long.stop and other.stop > long.start]
        if not any(other.step != long.step and other.size >= MOST * long.size for other in within):
            found = [other for other in found if other not in within] + [long]
    for gap in comparison.missing():
        for at, other in enumerate(found):
            if (other.kind, other.step) == ("repeated", gap.step) and other.size >= MOST * gap.size:
                found[at] = replace(other, kind="misplaced")
                break
        else:
            found.append(gap)
    return found
