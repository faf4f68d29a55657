"""The usual course of an activity: its order, its moves, and the time that each step takes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from pipeline.analysis.alignment import Alignment, Panel
from pipeline.analysis.visits import Visits
from pipeline.segments import NONE, Segments

START, END = -1, -2  # in moves, beside the steps
SHARED_ORDER = 0.9  # the least agreement that makes a usual order
CYCLIC_VISITS = 3  # a step, on average, past which the steps cycle and no order is spelt out
EXAMPLES = 3


@dataclass(frozen=True)
class StepSummary:
    step: int
    recordings: int  # that have it
    returns: int  # recordings that have it more than once
    visit: list[float]  # a visit's duration: least, lower quartile, median, upper quartile, most
    total: float  # the median time in a recording that has it
    place: float  # when it first comes, as a median share of the recording


@dataclass(frozen=True)
class Move:
    source: int
    target: int
    count: int
    recordings: int


@dataclass(frozen=True)
class Procedure:
    recordings: int
    length: float  # the median time in all steps
    kind: Literal["ordered", "varies", "cycles", "unknown"]
    order: list[int]  # the usual one, if the kind is "ordered"
    agreement: float  # of the visits that two recordings share, the part in the same order
    typical: list[str]  # recordings, from the one that is most like the others
    steps: list[StepSummary]  # those that occur
    moves: list[Move]  # the most widely made first


@dataclass(frozen=True)
class TypicalSegment:
    recording: str
    start: int  # in frames
    stop: int
    confidence: float


def _likeness(alignment: Alignment) -> float:
    """The mean share of a pair's time that lines up, with durations by their roots."""
    own, theirs = np.sqrt(alignment.visits.durations), np.sqrt(alignment.partner_durations)
    whole = np.maximum(own.sum() + np.sqrt(alignment.durations).sum(axis=1), 1e-9)
    return float(np.mean(2 * np.minimum(own, theirs).sum(axis=1) / whole))


def _agreement(alignment: Alignment) -> float:
    """Of the visits that two recordings share, the part in the same order. Loops cost nothing."""
    steps, counts = np.unique(alignment.visits.steps, return_counts=True)
    theirs = np.sum(alignment.steps[..., None] == steps, axis=1)
    return float(alignment.paired.sum() / max(np.minimum(counts, theirs).sum(), 1))


def _step_summaries(recordings: Sequence[Visits], steps: int) -> list[StepSummary]:
    times = np.array([visits.times(steps) for visits in recordings])
    counts = np.array([visits.counts(steps) for visits in recordings])
    all_steps = np.concatenate([visits.steps for visits in recordings])
    durations = np.concatenate([visits.durations for visits in recordings])
    places = np.full(times.shape, np.nan)
    for own, visits in zip(places, recordings, strict=True):
        present, firsts = np.unique(visits.steps, return_index=True)
        own[present] = visits.starts[firsts] / visits.stops.max(initial=1)
    return [
        StepSummary(
            step,
            int(np.sum(counts[:, step] > 0)),
            int(np.sum(counts[:, step] > 1)),
            np.quantile(durations[all_steps == step], [0, 0.25, 0.5, 0.75, 1]).round(4).tolist(),
            round(float(np.median(times[counts[:, step] > 0, step])), 4),
            round(float(np.nanmedian(places[:, step])), 4),
        )
        for step in np.unique(all_steps).tolist()
    ]


def _moves(recordings: Sequence[Visits]) -> list[Move]:
    paths = [list(pairwise([START, *visits.steps.tolist(), END])) for visits in recordings]
    counts = Counter(move for path in paths for move in path)
    having = Counter(move for path in paths for move in set(path))
    moves = [Move(*move, count, having[move]) for move, count in counts.items()]
    return sorted(moves, key=lambda move: (-move.recordings, -move.count))


def describe_procedure(training: Mapping[str, Visits], panel: Panel) -> Procedure:
    recordings = list(training.values())
    steps, moves = _step_summaries(recordings, panel.steps), _moves(recordings)
    length = round(float(np.median([visits.durations.sum() for visits in recordings])), 4)
    if len(recordings) < 2:
        return Procedure(len(recordings), length, "unknown", [], 0, list(training), steps, moves)

    alignments = {name: panel.align(training[name], name) for name in panel.members}
    agreement = round(float(np.median([_agreement(own) for own in alignments.values()])), 3)
    typical = sorted(alignments, key=lambda name: -_likeness(alignments[name]))
    central = alignments[typical[0]]
    most_typical, shared = central.visits, central.paired.mean(axis=0) >= 0.5

    kind: Literal["ordered", "varies", "cycles"] = "varies"
    if len(most_typical) > CYCLIC_VISITS * len(set(most_typical.steps.tolist())):
        kind = "cycles"
    elif agreement >= SHARED_ORDER:
        kind = "ordered"
    order = most_typical.only(shared).steps.tolist() if kind == "ordered" else []
    return Procedure(len(recordings), length, kind, order, agreement, typical, steps, moves)


def typical_segments(
    recordings: Mapping[str, Segments], confidence: Mapping[str, Sequence[float]], steps: int
) -> list[list[TypicalSegment]]:
    """For each step, confident segments of about its usual length, from different recordings."""
    by_step: list[list[TypicalSegment]] = [[] for _ in range(steps)]
    for name, segments in recordings.items():
        for (start, stop, step), sure in zip(segments.rows(), confidence[name], strict=True):
            if step != NONE:
                by_step[step].append(TypicalSegment(name, start, stop, sure))
    typical = []
    for found in by_step:
        lengths = np.log([example.stop - example.start for example in found] or [1])
        sureness = np.log([example.confidence + 1e-6 for example in found])
        best: dict[str, TypicalSegment] = {}
        for index in np.argsort(np.abs(lengths - np.median(lengths)) - sureness, kind="stable"):
            if len(best) < EXAMPLES:
                best.setdefault(found[index].recording, found[index])
        typical.append(list(best.values()))
    return typical
