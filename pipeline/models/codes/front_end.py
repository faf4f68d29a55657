"""Turn a recording of any rate, width and scale into a few hundred short, comparable vectors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit

from pipeline.models.codes.corpus import (
    moving_average,
    spread_sample,
    unit_rows,
)
from pipeline.segments import Floats

COMPONENTS = 40
SAMPLE_RECORDINGS = 48
SMOOTHING = 3  # ticks
SOFTENING = 0.1  # keeps a tick at the mean from being blown up to unit length
DEVIATION_WEIGHT = 0.5
# Full whitening drowns strong features in noise; none lets a few loud directions hide the rest.
WHITENING = 0.33


@dataclass(frozen=True)
class FrontEnd:
    pooling: int  # frames per tick; the last one of a recording may hold fewer
    floor: Floats  # added to a channel's deviation, so that an idle channel is not amplified
    projection: Floats

    def __call__(self, recording: Floats) -> Floats:
        return _ticks(_describe(recording, self.pooling, self.floor)[0] @ self.projection)

    def with_frames(self, recording: Floats, directions: Floats) -> tuple[Floats, Floats]:
        """The ticks, and every single frame's extent along some directions of their space."""
        frames = np.ascontiguousarray(recording, np.float32)
        described, mean, scale = _describe(frames, self.pooling, self.floor)
        projected = described @ self.projection
        length = np.linalg.norm(projected, axis=1).mean() + SOFTENING
        along = self.projection[: len(mean)] @ directions / (scale[:, None] * length)
        extents = (frames - mean.astype(np.float32)) @ along.astype(np.float32)
        extents[~frames.any(axis=1)] = 0
        return _ticks(projected), extents


def _ticks(projected: Floats) -> Floats:
    # Directions carry over between people and cameras better than magnitudes do.
    return moving_average(unit_rows(projected, SOFTENING), SMOOTHING)


def fit_front_end(recordings: Sequence[Floats], pooling: int) -> FrontEnd:
    sample = [recordings[i] for i in spread_sample(len(recordings), SAMPLE_RECORDINGS)]
    variance = np.mean([r[::pooling].var(axis=0, dtype=np.float64) for r in sample], axis=0)
    floor = np.where(variance > 0, 0.05 * np.sqrt(variance), 1.0)
    axes, variances = _principal_axes(
        np.concatenate([_describe(r, pooling, floor)[0] for r in sample])
    )
    variances = variances + 1e-4 * variances[0] + 1e-9
    gains = variances ** (-WHITENING / 2)
    gains /= np.sqrt(np.sum(variances * gains**2))
    return FrontEnd(pooling, floor, np.ascontiguousarray(axes * gains, dtype=np.float32))


def _describe(recording: Floats, pooling: int, floor: Floats) -> tuple[Floats, Floats, Floats]:
    """Each channel's local mean and deviation, and the mean and scale that standardised it."""
    first, second, mean, scale = _pooled_moments(
        np.ascontiguousarray(recording, np.float32), pooling, floor
    )
    # Pooling averages an oscillation away; its amplitude survives in the deviation.
    variance = moving_average(second, SMOOTHING) - moving_average(first, SMOOTHING) ** 2
    deviation = np.sqrt(np.maximum(variance, 0))
    return np.hstack([first, DEVIATION_WEIGHT * (deviation - deviation.mean(axis=0))]), mean, scale


@njit(cache=True)
def _pooled_moments(recording: Floats, pooling: int, floor: Floats) -> tuple[Floats, ...]:
    """Mean and mean square of the standardised frames of each block.

    All-zero frames are missing data, so they count as the recording's mean.
    """
    length, width = recording.shape
    blocks = (length + pooling - 1) // pooling
    sums, squares, present = np.zeros((blocks, width)), np.zeros((blocks, width)), np.zeros(blocks)
    for t in range(length):
        if recording[t].any():
            block = t // pooling
            present[block] += 1
            for d in range(width):
                value = np.float64(recording[t, d])
                sums[block, d] += value
                squares[block, d] += value * value
    total = max(present.sum(), 1.0)
    mean = sums.sum(axis=0) / total
    scale = np.sqrt(np.maximum(squares.sum(axis=0) / total - mean**2, 0.0)) + floor
    first, second = np.empty((blocks, width), np.float32), np.empty((blocks, width), np.float32)
    for block in range(blocks):
        size = min(pooling, length - block * pooling)
        for d in range(width):
            centred = sums[block, d] - present[block] * mean[d]
            first[block, d] = centred / (size * scale[d])
            energy = squares[block, d] - mean[d] * (sums[block, d] + centred)
            second[block, d] = energy / (size * scale[d] ** 2)
    return first, second, mean, scale


def _principal_axes(rows: Floats) -> tuple[Floats, Floats]:
    """Leading axes and their variances, by subspace iteration: linear in the width."""
    width = rows.shape[1]
    basis = np.random.default_rng(0).standard_normal((width, min(width, 128)), dtype=np.float32)
    for _ in range(3):
        basis = np.linalg.qr(rows.T @ (rows @ basis))[0]
    reduced = (rows @ basis).astype(np.float64)
    variances, axes = np.linalg.eigh(reduced.T @ reduced / len(rows))
    return basis @ axes[:, ::-1][:, :COMPONENTS], np.maximum(variances[::-1][:COMPONENTS], 0)
