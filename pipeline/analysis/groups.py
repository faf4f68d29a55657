"""Compare groups of recordings: the time in each step, its visits, and the transitions."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np

from pipeline.analysis.contrasts import Contrast, contrast
from pipeline.analysis.visits import Visits
from pipeline.segments import Floats

LEVEL = 0.05
FEW_SUBJECTS, MOST_OF_A_STEP = 1 / 3, 0.9  # so few subjects hold so much of the step's time


@dataclass(frozen=True)
class Member:
    group: str
    subject: str | None = None


@dataclass(frozen=True)
class Measure:
    kind: Literal["length", "time", "count", "transitions"]
    step: int | None = None
    target: int | None = None  # of a transition


@dataclass(frozen=True)
class GroupPair:
    first: str
    second: str
    sizes: tuple[int, int]  # the subjects compared
    paired: bool  # whether the same subjects are in both
    left_out: int  # subjects that do not fit that design
    contrast: Contrast | None  # None with fewer than two subjects a group


@dataclass(frozen=True)
class GroupComparison:
    measures: list[Measure]
    pairs: list[GroupPair]
    by_subject: bool  # otherwise each recording counts as a subject of its own
    holders: dict[int, list[str]]  # for each step that belongs to a few subjects, those subjects


def _measured(recordings: Sequence[Visits], steps: int) -> tuple[list[Measure], Floats]:
    """The measures, and their values as (recordings, measures)."""
    times = np.array([visits.times(steps) for visits in recordings])
    counts = np.array([visits.counts(steps) for visits in recordings])
    transitions = [visits.transitions() for visits in recordings]
    used, moves = np.flatnonzero(counts.any(axis=0)).tolist(), sorted(set().union(*transitions))
    measures = [
        Measure("length"),
        *(Measure("time", step) for step in used),
        *(Measure("count", step) for step in used),
        *(Measure("transitions", *move) for move in moves),
    ]
    made = [[found[move] for move in moves] for found in transitions]
    return measures, np.column_stack([times.sum(axis=1), times[:, used], counts[:, used], made])


def _holders(
    measures: list[Measure], means: Mapping[str, Mapping[str, Floats]]
) -> dict[int, list[str]]:
    """A model may learn one person's manner as a step, which then passes for a group's."""
    totals: dict[str, Floats] = {}
    for subjects in means.values():
        totals |= {name: totals.get(name, 0) + values for name, values in subjects.items()}
    names, holders = list(totals), {}
    for measure, times in zip(measures, np.transpose(list(totals.values())), strict=True):
        if measure.kind == "time" and measure.step is not None:
            ranked = np.argsort(-times, kind="stable")
            needed = 1 + np.searchsorted(np.cumsum(times[ranked]), MOST_OF_A_STEP * times.sum())
            if needed <= FEW_SUBJECTS * len(names):
                holders[measure.step] = sorted(names[at] for at in ranked[:needed])
    return holders


def _pair(
    first: str, second: str, means: Mapping[str, Mapping[str, Floats]], families: int
) -> GroupPair:
    ones, others = means[first], means[second]
    both = ones.keys() & others.keys()
    apart = [sorted(subjects.keys() - both) for subjects in (ones, others)]
    paired = len(both) >= max(1, min(map(len, apart)))
    a, b = (sorted(both), sorted(both)) if paired else apart
    left_out = len(ones.keys() | others.keys()) - len({*a, *b})
    result = None
    if min(len(a), len(b)) >= 2:
        values = np.array([ones[name] for name in a]), np.array([others[name] for name in b])
        result = contrast(*values, paired, families)
    return GroupPair(first, second, (len(a), len(b)), paired, left_out, result)


def count_pairs(members: Mapping[str, Member]) -> int:
    groups = len({member.group for member in members.values()})
    return groups * (groups - 1) // 2


def compare_groups(
    recordings: Mapping[str, Visits], members: Mapping[str, Member], steps: int, families: int
) -> GroupComparison:
    """Each subject counts once, by the mean of its recordings.

    The p-values are corrected for all measures, and for `families` pairs of groups in all.
    """
    measures, values = _measured([recordings[name] for name in members], steps)
    rows: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row, (name, member) in enumerate(members.items()):
        rows[member.group][member.subject or name].append(row)
    means = {
        group: {subject: values[own].mean(axis=0) for subject, own in subjects.items()}
        for group, subjects in rows.items()
    }
    by_subject = any(member.subject for member in members.values())
    pairs = [_pair(a, b, means, families) for a, b in combinations(sorted(means), 2)]
    return GroupComparison(measures, pairs, by_subject, _holders(measures, means))
