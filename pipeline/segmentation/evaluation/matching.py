"""Pair discovered steps with true labels, once per activity."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from pipeline.segments import NONE, Ints, Segments


@dataclass(frozen=True)
class Comparison:
    """An activity's truth and prediction, cut into pieces within which neither changes."""

    truth: list[Segments]  # each recording in name order, trimmed to the shorter of the two
    predicted: list[Segments]
    labels: Ints  # of each piece that is not background
    steps: Ints
    lengths: Ints

    def overlap(self) -> Ints:
        """(steps, labels): the frames that each pair shares."""
        table = np.zeros((self.steps.max(initial=0) + 1, self.labels.max(initial=0) + 1), np.int64)
        assigned = self.steps != NONE
        np.add.at(table, (self.steps[assigned], self.labels[assigned]), self.lengths[assigned])
        return table


def _joined(recordings: list[Segments]) -> Segments:
    offsets = np.cumsum([0] + [segments.frames for segments in recordings])
    stops = [segments.stops + offset for segments, offset in zip(recordings, offsets, strict=False)]
    return Segments.from_stops(
        np.concatenate(stops), np.concatenate([s.values for s in recordings])
    )


def compare(truth: Mapping[str, Segments], predicted: Mapping[str, Segments]) -> Comparison:
    """Over the recordings that have both."""
    names = sorted(truth.keys() & predicted.keys())
    true = [truth[name].trimmed(predicted[name].frames) for name in names]
    guessed = [predicted[name].trimmed(truth[name].frames) for name in names]
    all_true, all_guessed = _joined(true), _joined(guessed)
    stops = np.union1d(all_true.stops, all_guessed.stops)
    labels, steps, lengths = (
        all_true.at(stops - 1),
        all_guessed.at(stops - 1),
        np.diff(stops, prepend=0),
    )
    scored = labels != NONE
    return Comparison(true, guessed, labels[scored], steps[scored], lengths[scored])


def match_steps(overlap: Ints) -> dict[int, int]:
    """Pair steps (rows) with labels (columns) so that the most frames agree."""
    from scipy.optimize import (
        linear_sum_assignment,
    )  # slow to import, and later stages have no need

    # Steps that share no frame with a free label can be paired in several ways. Sorting the rows
    # by content makes the choice independent of how the steps happen to be numbered.
    order = np.lexsort(overlap.T)
    order = order[overlap[order].any(axis=1)]
    rows, labels = linear_sum_assignment(overlap[order], maximize=True)
    return dict(sorted(zip(order[rows].tolist(), labels.tolist(), strict=True)))
