"""The course that recordings share: a row of short phases, learned from their features.

A decoder gives every moment one of its steps and favours their usual order, so it hides much of
what is unusual. Lined up with the course, a recording may leave it for a while, or leap ahead.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

from pipeline.analysis.departures import departures
from pipeline.analysis.deviations import FEWEST_RECORDINGS, Deviation
from pipeline.analysis.outline import Outliner
from pipeline.analysis.passage import Detour, Passage, Span, Timing, runs
from pipeline.analysis.phases import TICKS_A_PHASE, Reading, learn_phases
from pipeline.analysis.visits import sample_of, typical_duration
from pipeline.analysis.warping import best_way
from pipeline.segments import NONE, Floats, Ints, Segments
from pipeline.support.model_files import Arrays

SHORTEST_VISIT = 0.025  # of a recording; if a typical one is shorter, as in a log, it has no course
MOST_LEAPT = 0.15  # of the phases; if the median recording leaps over more, the order is free
LEAST_FIT = 0.7  # of the median recording, also above chance: noise can be lined up too
PART = 0.7  # of the usual length, below which a recording may be a part
# Below a recording's own fit: a detour's score, and the lowest at which it resembles a step.
AWAY, RESEMBLES = 0.8, 0.6
FIT_TICKS = 9


class Verdict(NamedTuple):
    fit: float  # as a share of the usual one
    departures: list[Deviation] | None  # with durations in frames; None if the order is free


@dataclass(frozen=True)
class Course:
    outliner: Outliner
    directions: Floats  # of the phases
    offsets: Floats
    fit: float  # of the median training recording, to phases learned from the others
    timing: Timing | None  # None if the order is free

    def judge(self, features: Floats, segments: Segments) -> Verdict:
        """A recording that it was not learned from."""
        outlines = [self.outliner(features)]
        length = len(outlines[0]) / (TICKS_A_PHASE * len(self.offsets))  # as a share of the usual
        if length < PART:
            outlines.append(self.outliner(features, as_part=True))
        laps = max(1, round(length))
        readings = (Reading.of(own, self.directions, self.offsets, laps) for own in outlines)
        reading = max(readings, key=lambda own: own.fits.mean())
        fit = float(reading.fits.mean() / self.fit)
        if self.timing is None:
            return Verdict(fit, None)
        passage = _passage(reading, self.timing.steps, self.outliner.pooling, len(features))
        return Verdict(fit, departures(passage, segments, self.timing))

    def to_arrays(self) -> Arrays:
        parts = {name: getattr(self, name) for name in ("directions", "offsets", "fit")}
        parts |= asdict(self.outliner) | (asdict(self.timing) if self.timing else {})
        return {name: np.atleast_1d(value) for name, value in parts.items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        def restored(kind: Any, **others: Any) -> Any:
            stored = {f: arrays[f.name] for f in fields(kind) if f.name not in others}
            own = {f.name: a.item() if f.type in (int, float) else a for f, a in stored.items()}
            return kind(**own, **others)

        timing = restored(Timing) if "arrivals" in arrays else None
        course: Self = restored(cls, outliner=restored(Outliner), timing=timing)
        return course


class Learned(NamedTuple):
    course: Course
    departures: list[list[Deviation] | None]  # each recording's, from the course of the others


def learn_course(recordings: Sequence[Floats], segments: Sequence[Segments]) -> Learned | None:
    """None if the recordings share no course."""
    if len(recordings) < FEWEST_RECORDINGS:
        return None
    chosen = sample_of(len(recordings))
    decoded = [segments[at] for at in chosen]
    visit = typical_duration(np.concatenate([own.lengths[own.values != NONE] for own in decoded]))
    if visit < SHORTEST_VISIT * np.median([own.frames for own in decoded]):
        return None
    outliner, outlines = Outliner.fit([recordings[at] for at in chosen])
    phases = learn_phases(outlines)
    fit = float(np.median([own.fits.mean() for own in phases.held_out]))
    if fit - max(phases.chance_fit(outlines), 0) < LEAST_FIT:
        return None
    steps = _usual_steps(phases.held_out, decoded, outliner.pooling)
    passages = [
        _passage(reading, steps, outliner.pooling, own.frames)
        for reading, own in zip(phases.held_out, decoded, strict=True)
    ]
    leapt = [sum(stop - start for start, stop in passage.leaps) for passage in passages]
    course = Course(outliner, phases.directions, phases.offsets, fit, None)
    if np.median(leapt) > MOST_LEAPT * len(steps):
        return Learned(course, [None] * len(recordings))
    timing = Timing(np.array([passage.arrivals for passage in passages]), steps, visit)
    course = replace(course, timing=timing)

    def departures_of(at: int) -> list[Deviation] | None:
        if at not in chosen:
            return course.judge(recordings[at], segments[at]).departures
        others = replace(timing, arrivals=np.delete(timing.arrivals, chosen.index(at), axis=0))
        return departures(passages[chosen.index(at)], segments[at], others)

    return Learned(course, list(map(departures_of, range(len(recordings)))))


def _passage(reading: Reading, steps: Ints, pooling: int, frames: int) -> Passage:
    # Some people fit less well throughout, which is no detour.
    scores, fit = reading.scores, float(np.median(uniform_filter1d(reading.fits, FIT_TICKS)))
    entered, away = best_way(scores, fit - AWAY)
    frame_at = np.append(np.arange(len(scores)) * pooling, frames)
    phases, detours = np.maximum(entered - 1, 0), []
    for start, stop in runs(away):
        fits = {s: scores[start:stop, steps == s].max(axis=1).mean() for s in set(steps.tolist())}
        like = max(fits, key=fits.__getitem__) if max(fits.values()) >= fit - RESEMBLES else NONE
        detours.append(Detour(Span(*frame_at[[start, stop]].tolist()), int(phases[start]), like))
    return Passage(frame_at[np.searchsorted(phases, np.arange(len(steps) + 1))], detours)


def _usual_steps(readings: Sequence[Reading], segments: Sequence[Segments], pooling: int) -> Ints:
    """(phases,): the step that was most often decoded there."""
    votes = np.zeros((readings[0].scores.shape[1], max(own.values.max() for own in segments) + 2))
    for (_, phases), decoded in zip(readings, segments, strict=True):
        middles = np.minimum(np.arange(len(phases)) * pooling + pooling // 2, decoded.frames - 1)
        shares = 1 / np.bincount(phases)[phases]  # a vote for each recording, however long it stays
        np.add.at(votes, (phases, decoded.at(middles)), shares)  # NONE counts in the last column
    steps: Ints = gaussian_filter1d(votes[:, :-1], 1, axis=0).argmax(axis=1)
    return steps
