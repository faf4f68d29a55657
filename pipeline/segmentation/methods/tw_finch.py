"""TW-FINCH (Sarfraz et al., CVPR 2021): cluster each recording by itself, with no training."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from pipeline.segmentation.methods.clustering import hard_scores
from pipeline.segmentation.methods.declaration import Method
from pipeline.segmentation.methods.method import (
    EpochHook,
    Findings,
    Fit,
    Scorer,
    Settings,
    Weights,
    flat_hierarchy,
)
from pipeline.segments import Floats, Ints
from pipeline.support.parameters import Parameters

BLOCK = 2**22  # distances held at a time
ALONE = (
    "TW-FINCH segments each recording by itself, so a step's number says only how early it comes. "
    "Its paper scores it with evaluate.matching=recording, the easier protocol."
)


def _means(points: Floats, clusters: Ints) -> Floats:
    members = coo_array((np.ones(len(clusters)), (clusters, np.arange(len(clusters))))).tocsr()
    return np.asarray(members @ points / np.bincount(clusters)[:, None])


def _first_neighbours(points: Floats) -> tuple[Ints, Floats]:
    """Each row's nearest other, and how far it is. The last column is the time.

    The distance is the cosine distance of the features, times the distance in time.
    """
    features, times = points[:, :-1], points[:, -1]
    unit = features / np.maximum(np.linalg.norm(features, axis=1, keepdims=True), 1e-12)
    nearest, distances = [], []
    for rows in np.array_split(np.arange(len(points)), len(points) ** 2 // BLOCK + 1):
        # The floor lets time decide among identical frames.
        block = np.maximum(1 - unit[rows] @ unit.T, 1e-12) * np.abs(times[rows, None] - times)
        block[np.arange(len(rows)), rows] = np.inf
        nearest.append(block.argmin(axis=1))
        distances.append(block.min(axis=1))
    return np.concatenate(nearest), np.concatenate(distances)


def _linked(count: int, sources: Ints, targets: Ints) -> Ints:
    links = coo_array((np.ones(len(sources)), (sources, targets)), shape=(count, count))
    return np.asarray(connected_components(links, directed=False)[1])


def cluster(features: Floats, steps: int) -> Ints:
    """The cluster of each frame, numbered by mean time."""
    points = np.column_stack([features, np.arange(1, len(features) + 1) / len(features)])
    clusters: Ints = np.arange(len(points))
    one_at_a_time = False
    while len(means := _means(points, clusters)) > steps:
        nearest, distances = _first_neighbours(means)
        joined = _linked(len(means), np.arange(len(means)), nearest)
        # Once a whole level would leave too few clusters, only the closest two are joined.
        one_at_a_time = one_at_a_time or joined.max() + 1 < steps
        if one_at_a_time:
            closest = np.array([distances.argmin()])
            joined = _linked(len(means), closest, nearest[closest])
        clusters = joined[clusters]
    return np.argsort(np.argsort(means[:, -1]))[clusters]


def fit(sequences: Sequence[Floats], settings: Settings[Parameters], on_epoch: EpochHook) -> Fit:
    weights = {"steps": np.array([settings.steps])}
    return Fit(weights, flat_hierarchy(settings.steps), findings=Findings([ALONE]))


def scorer(weights: Weights, device: str) -> Scorer:
    steps = int(weights["steps"][0])
    return lambda features: hard_scores(cluster(features, steps), steps)


METHOD = Method(fit, scorer, decoder="argmax", seeded=False)
