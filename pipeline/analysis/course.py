"""The course that recordings share: a row of short phases, learned from their features.

A decoder gives every moment one of its steps and favours their usual order, so it hides much of
what is unusual. Lined up with the course, a recording may leave it for a while, or leap ahead.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

from pipeline.analysis.departures import departures
from pipeline.analysis.deviations import FEWEST_RECORDINGS, Deviation
from pipeline.analysis.outline import Outliner
from pipeline.analysis.passage import Detour, Passage, Span, Timing, runs
from pipeline.analysis.phases import learn_phases, phase_scores, phases_of
from pipeline.analysis.visits import sample_of, typical_duration
from pipeline.analysis.warping import best_way
from pipeline.segments import NONE, Floats, Ints, Segments
from pipeline.support.model_files import Arrays

# There is no course if a typical visit is a smaller share of a recording, as in a log, or if the
# median recording leaps over a greater share of the phases, as when the order is free.
SHORTEST_VISIT, MOST_LEAPT = 0.025, 0.15
# Below a recording's own fit: a detour's score, and the lowest at which it resembles a step.
AWAY, RESEMBLES = 0.8, 0.6
FIT_TICKS = 9


@dataclass(frozen=True)
class Course:
    outliner: Outliner
    directions: Floats  # of the phases
    offsets: Floats
    timing: Timing

    def departures(self, features: Floats, segments: Segments) -> list[Deviation]:
        """Of a recording that it was not learned from. Durations are in frames."""
        scores = phase_scores(self.outliner(features), self.directions, self.offsets)
        passage = _passage(scores, self.timing.steps, self.outliner.pooling, len(features))
        return departures(passage, segments, self.timing)

    def to_arrays(self) -> Arrays:
        values = vars(self.outliner) | vars(self.timing)
        values |= {"directions": self.directions, "offsets": self.offsets}
        return {name: np.atleast_1d(values[name]) for name in ARRAYS}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        pooling, floor, levels, movements, directions, offsets, arrivals, steps, visit = (
            arrays[name] for name in ARRAYS
        )
        outliner = Outliner(pooling.item(), floor, levels, movements)
        return cls(outliner, directions, offsets, Timing(arrivals, steps, visit.item()))


ARRAYS = (
    *("pooling", "floor", "level_axes", "movement_axes"),
    *("directions", "offsets", "arrivals", "steps", "visit"),
)


class Learned(NamedTuple):
    course: Course
    departures: list[list[Deviation]]  # each recording's, from the course of the others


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
    steps = _usual_steps(phases.held_out_scores, decoded, outliner.pooling)
    passages = [
        _passage(scores, steps, outliner.pooling, own.frames)
        for scores, own in zip(phases.held_out_scores, decoded, strict=True)
    ]
    leapt = [sum(stop - start for start, stop in passage.leaps) for passage in passages]
    if np.median(leapt) > MOST_LEAPT * len(steps):
        return None
    timing = Timing(np.array([passage.arrivals for passage in passages]), steps, visit)
    course = Course(outliner, phases.directions, phases.offsets, timing)

    def departures_of(at: int) -> list[Deviation]:
        if at not in chosen:
            return course.departures(recordings[at], segments[at])
        others = replace(timing, arrivals=np.delete(timing.arrivals, chosen.index(at), axis=0))
        return departures(passages[chosen.index(at)], segments[at], others)

    return Learned(course, list(map(departures_of, range(len(recordings)))))


def _passage(scores: Floats, steps: Ints, pooling: int, frames: int) -> Passage:
    # Some people fit less well throughout, which is no detour.
    own = scores[np.arange(len(scores)), phases_of(scores)]
    fit = float(np.median(uniform_filter1d(own, FIT_TICKS)))
    entered, away = best_way(scores, fit - AWAY)
    frame_at = np.append(np.arange(len(scores)) * pooling, frames)
    phases, detours = np.maximum(entered - 1, 0), []
    for start, stop in runs(away):
        fits = {s: scores[start:stop, steps == s].max(axis=1).mean() for s in set(steps.tolist())}
        like = max(fits, key=fits.__getitem__) if max(fits.values()) >= fit - RESEMBLES else NONE
        detours.append(Detour(Span(*frame_at[[start, stop]].tolist()), int(phases[start]), like))
    return Passage(frame_at[np.searchsorted(phases, np.arange(len(steps) + 1))], detours)


def _usual_steps(scores: Sequence[Floats], segments: Sequence[Segments], pooling: int) -> Ints:
    """(phases,): the step that was most often decoded there."""
    votes = np.zeros((scores[0].shape[1], max(own.values.max() for own in segments) + 2))
    for own, decoded in zip(scores, segments, strict=True):
        middles = np.minimum(np.arange(len(own)) * pooling + pooling // 2, decoded.frames - 1)
        np.add.at(votes, (phases_of(own), decoded.at(middles)), 1)  # NONE counts in the last column
    steps: Ints = gaussian_filter1d(votes[:, :-1], 1, axis=0).argmax(axis=1)
    return steps
