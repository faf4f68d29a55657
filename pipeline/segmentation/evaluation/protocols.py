"""The field's protocols: over what steps are paired with labels, and whether background counts."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pipeline.config import Evaluate
from pipeline.segmentation.evaluation.matching import compare, match_steps
from pipeline.segmentation.evaluation.metrics import ActivityScores, score_activity
from pipeline.segments import NONE, Ints, Segments

EVERY = ""  # stands for all recordings of an activity
Pairs = dict[str, dict[int, int]]  # from step to label, by recording or for EVERY one
UNMATCHED = "Steps are the labels, with no matching"
MATCHINGS = {
    "activity": "Steps are matched to labels once per activity",
    "recording": "Steps are matched to labels in each recording by itself, the easier protocol",
    "global": "Steps are matched to labels once over all activities",
}


@dataclass(frozen=True)
class Case:
    """One activity's truth and prediction. Where it counts, background is one more label."""

    labels: Sequence[str]
    steps: Sequence[Hashable]  # what each step is known by among all activities
    truth: Mapping[str, Segments]
    predicted: Mapping[str, Segments]

    def only(self, recordings: Collection[str]) -> Self:
        return replace(self, truth={n: self.truth[n] for n in recordings if n in self.truth})

    def true_segments(self, protocol: Evaluate) -> Mapping[str, Segments]:
        if protocol.background == "ignore":
            return self.truth
        return {
            name: Segments(own.stops, np.where(own.values == NONE, len(self.labels), own.values))
            for name, own in self.truth.items()
        }

    def overlap(self, protocol: Evaluate) -> Ints:
        """(steps, labels + 1): the frames that each pair shares; the last label is background."""
        table = np.zeros((len(self.steps), len(self.labels) + 1), np.int64)
        if self.truth:
            shared = compare(self.true_segments(protocol), self.predicted).overlap()
            table[: len(shared), : shared.shape[1]] = shared[: len(table)]
        return table


def _free_overlap(case: Case, protocol: Evaluate) -> Ints:
    """Of the labels that a step may take. Background is taken if some frames are unassigned."""
    taken = protocol.background == "ignore" or any(
        NONE in case.predicted[name].values for name in case.truth
    )
    overlap = case.overlap(protocol)[:, : -1 if taken else None]
    return overlap[:, : np.flatnonzero(overlap.any(axis=0)).max(initial=0) + 1]


def _match_globally(cases: Mapping[str, Case], protocol: Evaluate) -> dict[str, Pairs]:
    """Labels of one name are one label, and only one step of one activity can take it."""
    steps: dict[Hashable, int] = defaultdict(lambda: len(steps))
    labels: dict[str | None, int] = defaultdict(lambda: len(labels))
    rows = {a: [steps[step] for step in case.steps] for a, case in cases.items()}
    columns = {a: [labels[name] for name in (*case.labels, None)] for a, case in cases.items()}
    table = np.zeros((len(steps), len(labels)), np.int64)
    for activity, case in cases.items():
        overlap = _free_overlap(case, protocol)
        table[np.ix_(rows[activity], columns[activity][: overlap.shape[1]])] += overlap
    pairs = match_steps(table[:, (used := np.flatnonzero(table.any(axis=0)))])
    taken = {row: int(used[column]) for row, column in pairs.items()}
    return {
        activity: {
            EVERY: {
                step: columns[activity].index(taken[row])
                for step, row in enumerate(rows[activity])
                if taken.get(row) in columns[activity]
            }
        }
        for activity in cases
    }


def match_cases(cases: Mapping[str, Case], protocol: Evaluate) -> dict[str, Pairs]:
    if protocol.matching == "global" and cases:
        return _match_globally(cases, protocol)
    if protocol.matching == "recording":
        return {
            activity: {n: match_steps(_free_overlap(case.only([n]), protocol)) for n in case.truth}
            for activity, case in cases.items()
        }
    return {a: {EVERY: match_steps(_free_overlap(case, protocol))} for a, case in cases.items()}


def score_case(case: Case, pairs: Pairs, protocol: Evaluate) -> ActivityScores | None:
    """None if no frame counts."""
    truth, background = case.true_segments(protocol), len(case.labels)
    if not any((own.values != NONE).any() for own in truth.values()):
        return None
    guessed = {}
    for name in truth:
        own, predicted = pairs.get(name, pairs.get(EVERY, {})), case.predicted[name]
        # An unmatched step stays distinct, under a number that no label has.
        labels = np.arange(len(case.steps) + 1) + background + 1
        labels[list(own)] = list(own.values())
        labels[NONE] = background if protocol.background == "score" else NONE
        guessed[name] = Segments.from_stops(predicted.stops, labels[predicted.values])
    same = {label: label for label in range(background + 1)}
    return score_activity(compare(truth, guessed), same, protocol.jsd_bin)


def describe(protocol: Evaluate, held_out: bool = False, unmatched: bool = False) -> str:
    """Two scores can be compared only if this sentence is the same for both."""
    matching = UNMATCHED if unmatched else MATCHINGS[protocol.matching]
    if held_out and not unmatched and protocol.matching != "recording":
        matching += ", on the training set"
    background = "is left out" if protocol.background == "ignore" else "is scored as a label"
    scope = "; only test recordings, kept out of training, are scored" if held_out else ""
    return f"{matching}; background {background}{scope}."
