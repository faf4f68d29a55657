"""Helpers that several methods use to start from clusters."""

import warnings
from collections.abc import Iterable, Sequence

import numpy as np

from pipeline.segmentation.methods.method import best_of, one_hot, relative_times, time_order
from pipeline.segmentation.scores import FrameScores
from pipeline.segments import Floats, Ints
from pipeline.support.threads import one_thread

SAMPLE_FRAMES = 50_000
ELSEWHERE = -10.0  # the log-score of a step outside its own cluster


def kmeans_centres(points: Floats, count: int, seed: int, restarts: int = 10) -> Floats:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    points = np.resize(points, (max(len(points), count), points.shape[1]))  # repeats a short input
    # The warning is about repeated points. Threads would add up their sums in any order.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning), one_thread():
        return KMeans(count, n_init=restarts, random_state=seed).fit(points).cluster_centers_


def thinned(sequences: Iterable[Floats], frames: int) -> Floats:
    """Evenly spaced frames from sequences of `frames` in all, enough to place cluster centres."""
    stride = -(-frames // SAMPLE_FRAMES)
    return np.concatenate([sequence[::stride].copy() for sequence in sequences])


def steps_by_time(assigned: Sequence[Ints], steps: int) -> Ints:
    """The steps in time order, from the step of each frame of each recording."""
    return time_order(relative_times(map(len, assigned)), one_hot(np.concatenate(assigned), steps))


def hard_scores(assigned: Ints, steps: int) -> FrameScores:
    """For a method that gives each frame a step, and no degree of belief."""
    return best_of(np.where(assigned[:, None] == np.arange(steps), 0, ELSEWHERE))


def standardised(features: Floats) -> Floats:
    """Each column at zero mean and unit deviation. All-zero frames are missing and stay zero."""
    features = features.astype(np.float32)
    present = features.any(axis=1)
    if present.any():
        known = features[present].astype(np.float64)
        deviation = known.std(axis=0)
        features[present] = (known - known.mean(axis=0)) / np.where(deviation > 0, deviation, 1)
    return features
