"""Mean average precision of detections, by the protocols of THUMOS14 and ActivityNet."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from pipeline.localization.intervals import Interval
from pipeline.segments import Floats

THRESHOLDS = {
    "thumos14": np.arange(10, 71, 10) / 100,
    "activitynet": np.arange(50, 96, 5) / 100,
}
Flags = NDArray[np.bool_]


def _grouped(intervals: Iterable[Interval], field: str) -> dict[str, list[Interval]]:
    groups = defaultdict(list)
    for interval in intervals:
        groups[getattr(interval, field)].append(interval)
    return groups


def _spans(intervals: Iterable[Interval]) -> Floats:
    return np.array([(interval.start, interval.end) for interval in intervals]).reshape(-1, 2)


def iou(span: Floats, others: Floats) -> Floats:
    """Intersection over union of one (start, end) with each of several."""
    shared = np.minimum(span[1], others[:, 1]) - np.maximum(span[0], others[:, 0])
    union = np.maximum(span[1], others[:, 1]) - np.minimum(span[0], others[:, 0])
    return np.divide(shared, union, out=np.zeros(len(others)), where=shared > 0)


def _claim(claimants: Floats, targets: Floats, limits: Floats) -> tuple[Flags, Flags]:
    """Each claimant in turn takes the free target of the highest IoU, if that reaches the limit.

    Returns which claimants and which targets were paired, a row for each limit.
    """
    rows = np.arange(len(limits))
    satisfied = np.zeros((len(limits), len(claimants)), bool)
    taken = np.zeros((len(limits), len(targets)), bool)
    for index, span in enumerate(claimants if len(targets) else []):
        overlaps = np.where(taken, -1, iou(span, targets))
        best = overlaps.argmax(axis=1)
        satisfied[:, index] = overlaps[rows, best] >= limits
        taken[rows, best] |= satisfied[:, index]
    return satisfied, taken


def _outcomes(true: Floats, found: Floats, ambiguous: Floats, protocol: str) -> tuple[Flags, Flags]:
    """For one class in one recording: which detections are hits, and which count at all."""
    thresholds = THRESHOLDS[protocol]
    if protocol == "activitynet":
        hits, _ = _claim(found, true, thresholds)
        return hits, np.ones_like(hits)
    _, hits = _claim(true, found, np.nextafter(thresholds, 1))  # IoU must exceed the threshold
    counted = np.ones(len(found), bool)
    for span in ambiguous:
        counted &= iou(span, found) == 0
    return hits, hits | counted


def _average_precision(
    true: list[Interval], found: list[Interval], ambiguous: dict[str, list[Interval]], protocol: str
) -> Floats:
    """Of one class, at each threshold."""
    # Ties go by recording and then by file order, as in THUMOS14's toolkit.
    ranked = sorted(found, key=lambda interval: (-interval.confidence, interval.recording))
    ranks = defaultdict(list)
    for rank, interval in enumerate(ranked):
        ranks[interval.recording].append(rank)
    instances, spans = _grouped(true, "recording"), _spans(ranked)
    hits, counted = np.zeros((2, len(THRESHOLDS[protocol]), len(ranked)), bool)
    for name, own in ranks.items():
        hits[:, own], counted[:, own] = _outcomes(
            _spans(instances[name]), spans[own], _spans(ambiguous[name]), protocol
        )
    precision = hits.cumsum(axis=1) / np.maximum(counted.cumsum(axis=1), 1)
    if protocol == "activitynet":
        precision = np.maximum.accumulate(precision[:, ::-1], axis=1)[:, ::-1]
    return (precision * hits).sum(axis=1) / len(true)


def average_precisions(
    truth: Sequence[Interval],
    detections: Sequence[Interval],
    protocol: str,
    ambiguous: Sequence[Interval] = (),
) -> dict[str, Floats]:
    """In percent, at each of the protocol's thresholds, for each label with a true instance."""
    found, unsure = _grouped(detections, "label"), _grouped(ambiguous, "recording")
    return {
        label: 100 * _average_precision(true, found[label], unsure, protocol)
        for label, true in sorted(_grouped(truth, "label").items())
    }


def keyed(values: Floats, protocol: str, name: str) -> dict[str, float]:
    """`name@0.5` and so on, then their mean as `name`."""
    keys = [f"{name}@{threshold:g}" for threshold in THRESHOLDS[protocol]]
    return dict(zip(keys, values.tolist(), strict=True)) | {name: float(values.mean())}


def mean_average_precision(precisions: dict[str, Floats], protocol: str) -> dict[str, float]:
    return keyed(np.mean(list(precisions.values()), axis=0), protocol, "map")
