"""The scores of a segmentation against true labels, in percent. docs/metrics.md defines them."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pipeline.segmentation.evaluation.matching import Comparison
from pipeline.segments import NONE, Ints, Segments

IOU_THRESHOLDS = (10, 25, 50)
KEYS = ("mof", "miou", "f1", "f1_majority", "jsd", "edit", *(f"f1@{t}" for t in IOU_THRESHOLDS))
SENTENCES = ("supervision", "protocol", "caveat")  # in a summary, on how to read its scores
SAMPLES, MAJORITY = 15, 8

Rows = list[tuple[int, int, int]]


@dataclass(frozen=True)
class ActivityScores:
    scores: dict[str, float]
    recordings: int
    frames: int
    labelled_frames: int  # those that are not background
    segments: int  # true and predicted together
    true_lengths: Counter[int]  # segments per length bin
    predicted_lengths: Counter[int]


def _harmonic(hits: float, predicted: float, true: float) -> float:
    """The F1 of precision hits / predicted and recall hits / true.

    The papers take `predicted` to be one segment for each label and recording. Where steps recur
    there can be more hits than that, so precision is held to 1.
    """
    return 2 * hits / (max(predicted, hits) + true) if hits else 0.0


def _frame_scores(labels: Ints, guesses: Ints, lengths: Ints, recordings: int) -> dict[str, float]:
    from scipy.special import bdtrc  # slow to import, and the report has no need

    right = lengths * (labels == guesses)
    present = np.unique(labels)
    size = int(present[-1]) + 1
    known = (guesses >= 0) & (guesses < size)
    shared = np.bincount(labels, right, size)
    union = (
        np.bincount(labels, lengths, size)
        + np.bincount(guesses[known], lengths[known], size)
        - shared
    )

    run = np.cumsum(np.diff(labels, prepend=labels[0]) != 0)
    shares = np.bincount(run, right) / np.bincount(run, lengths)
    expected = len(present) * recordings
    return {
        "mof": right.sum() / lengths.sum(),
        "miou": (shared[present] / union[present]).mean(),
        "f1": _harmonic(shares[:-1].sum(), expected, len(shares) - 1),
        "f1_majority": _harmonic(bdtrc(MAJORITY - 1, SAMPLES, shares).sum(), expected, len(shares)),
    }


def _length_bins(rows: Rows, bin_frames: int) -> Counter[int]:
    """Equal neighbours count as one segment, as they are once background has been deleted."""
    lengths: list[int] = []
    for index, (start, stop, value) in enumerate(rows):
        if index and value == rows[index - 1][2]:
            lengths[-1] += stop - start
        else:
            lengths.append(stop - start)
    return Counter(length // bin_frames for length in lengths)


def _jensen_shannon(first: Counter[int], second: Counter[int]) -> float:
    divergence, totals = 0.0, (first.total(), second.total())
    for length in first.keys() | second.keys():
        shares = first[length] / totals[0], second[length] / totals[1]
        divergence += sum(p * math.log2(2 * p / sum(shares)) for p in shares if p) / 2
    return math.sqrt(max(divergence, 0))


def edit_score(first: Sequence[int], second: Sequence[int]) -> float:
    """1 − Levenshtein distance / the longer length, by Myers' bit-parallel recurrence."""
    longer, shorter = sorted((first, second), key=len, reverse=True)
    if not shorter:
        return float(not longer)
    places: dict[int, int] = {}
    for position, value in enumerate(longer):
        places[value] = places.get(value, 0) | 1 << position
    everywhere = (1 << len(longer)) - 1
    rises, falls = everywhere, 0  # where the current column of the distance table goes up and down
    for value in shorter:
        equal = places.get(value, 0) | falls
        level = (((equal & rises) + rises) ^ rises) | equal
        grew = (falls | ~(level | rises)) << 1 | 1
        shrank = (rises & level) << 1
        rises, falls = (shrank | ~(level | grew)) & everywhere, grew & level & everywhere
    return 1 - (len(shorter) + rises.bit_count() - falls.bit_count()) / len(longer)


def _best_overlaps(true: Rows, predicted: Rows) -> list[float]:
    """For each true segment that some predicted one takes, the highest IoU among those."""
    taken: dict[int, float] = {}
    first = 0
    for start, stop, value in predicted:
        while first < len(true) and true[first][1] <= start:
            first += 1
        best, chosen = 0.0, -1
        for index in range(first, len(true)):
            true_start, true_stop, label = true[index]
            if true_start >= stop:
                break
            if label == value:
                iou = (min(stop, true_stop) - max(start, true_start)) / (
                    max(stop, true_stop) - min(start, true_start)
                )
                if iou > best:
                    best, chosen = iou, index
        taken[chosen] = max(best, taken.get(chosen, 0))
    return list(taken.values())


def _foreground(segments: Segments) -> Rows:
    return [row for row in segments.rows() if row[2] != NONE]


def as_labels(steps: Ints, matching: Mapping[int, int]) -> Ints:
    """Unmatched steps stay distinct, as numbers that no label has."""
    table = -2 - np.arange(max([*matching, int(steps.max(initial=0))]) + 2)
    table[list(matching)] = list(matching.values())
    table[NONE] = NONE
    return table[steps]


def score_activity(
    comparison: Comparison, matching: Mapping[int, int], jsd_bin: int
) -> ActivityScores:
    guesses = as_labels(comparison.steps, matching)
    scores = _frame_scores(comparison.labels, guesses, comparison.lengths, len(comparison.truth))

    distances, edits, overlaps, segments = [], [], [], 0
    true_lengths: Counter[int] = Counter()
    predicted_lengths: Counter[int] = Counter()
    for truth, prediction in zip(comparison.truth, comparison.predicted, strict=True):
        true = _foreground(truth)
        predicted = [
            (a, b, matching.get(step, -2 - step)) for a, b, step in _foreground(prediction)
        ]
        edits.append(edit_score([row[2] for row in true], [row[2] for row in predicted]))
        overlaps += _best_overlaps(true, predicted)
        segments += len(true) + len(predicted)
        if true:
            bins = _length_bins(true, jsd_bin), _length_bins(prediction.rows(), jsd_bin)
            distances.append(_jensen_shannon(*bins))
            true_lengths.update(bins[0])
            predicted_lengths.update(bins[1])
    scores |= {"jsd": float(np.mean(distances)), "edit": float(np.mean(edits))}
    for threshold in IOU_THRESHOLDS:
        scores[f"f1@{threshold}"] = 2 * sum(iou >= threshold / 100 for iou in overlaps) / segments

    return ActivityScores(
        {key: 100 * float(scores[key]) for key in KEYS},
        recordings=len(comparison.truth),
        frames=sum(truth.frames for truth in comparison.truth),
        labelled_frames=int(comparison.lengths.sum()),
        segments=segments,
        true_lengths=true_lengths,
        predicted_lengths=predicted_lengths,
    )


def overall(activities: Iterable[ActivityScores]) -> dict[str, float]:
    """MoF is pooled over frames, JSD weighted by frames, and the rest averaged."""
    activities = list(activities)
    weights = {
        "mof": [a.labelled_frames for a in activities],
        "jsd": [a.frames for a in activities],
    }
    return {
        key: float(np.average([a.scores[key] for a in activities], weights=weights.get(key)))
        for key in KEYS
    }
