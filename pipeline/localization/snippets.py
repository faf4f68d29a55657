"""Snippets, the evenly spaced frames that the models score, and the time scale of the actions."""

from collections.abc import Iterable

import numpy as np

from pipeline.segments import Floats

SHORTEST = 4  # snippets


def snippet_frames(frames: int, stride: int) -> slice:
    """The middle frame of each snippet."""
    return slice(min(stride, frames) // 2, None, stride)


def snippet_count(frames: int, stride: int) -> int:
    return len(range(frames)[snippet_frames(frames, stride)])


def usual_duration(scores: Iterable[Floats], longest: float) -> int:
    """An action's length in snippets, from each recording's (classes, snippets) probabilities.

    Scores stay alike for about as long as an action lasts. Noise shortens the runs above a
    threshold, but not that. `longest` is a tag's share of a usual recording.
    """
    covariance = np.zeros(max(SHORTEST, round(longest)))
    for own in scores:
        centred = own - own.mean(axis=1, keepdims=True)
        power = (np.abs(np.fft.rfft(centred, 2 * own.shape[1])) ** 2).sum(axis=0)
        by_lag = np.fft.irfft(power)[: min(own.shape[1], len(covariance))]
        covariance[: len(by_lag)] += by_lag
    faded = np.flatnonzero(covariance < 0)
    return max(SHORTEST, int(faded[0]) if len(faded) else len(covariance))
