"""k-means on standardised, smoothed features."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import uniform_filter1d

from pipeline.segmentation.methods.clustering import (
    kmeans_centres,
    standardised,
    steps_by_time,
    thinned,
)
from pipeline.segmentation.methods.declaration import Method
from pipeline.segmentation.methods.method import (
    EpochHook,
    Fit,
    Scorer,
    Settings,
    Weights,
    best_of,
    flat_hierarchy,
)
from pipeline.segmentation.scores import FrameScores
from pipeline.segments import Floats
from pipeline.support.parameters import Parameters

SMOOTHING = 0.02  # of the recording's length
SCORE_SCALE = 10.0  # log-score lost at the usual distance from a centre


def _smoothed(features: Floats) -> Floats:
    window = max(1, round(SMOOTHING * len(features)))
    return uniform_filter1d(standardised(features), window, axis=0)


def _squared_distances(points: Floats, centres: Floats) -> Floats:
    return (points**2).sum(axis=1)[:, None] - 2 * points @ centres.T + (centres**2).sum(axis=1)


def fit(sequences: Sequence[Floats], settings: Settings[Parameters], on_epoch: EpochHook) -> Fit:
    sample = thinned(map(_smoothed, sequences), sum(map(len, sequences)))
    centres = kmeans_centres(sample, settings.steps, settings.seed)
    spread = float(_squared_distances(sample, centres).min(axis=1).mean())
    assigned = [_squared_distances(_smoothed(x), centres).argmin(axis=1) for x in sequences]
    weights = {
        "centres": centres[steps_by_time(assigned, settings.steps)],
        "spread": np.array([max(spread, 1e-6)], np.float32),
    }
    return Fit(weights, flat_hierarchy(settings.steps), losses=[spread])


def scorer(weights: Weights, device: str) -> Scorer:
    def score(features: Floats) -> FrameScores:
        distances = _squared_distances(_smoothed(features), weights["centres"])
        return best_of(-SCORE_SCALE * distances / weights["spread"])

    return score


METHOD = Method(fit, scorer, decoder="argmax")
