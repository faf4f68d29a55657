"""Turn a recording of any rate, width and scale into a few hundred short, comparable vectors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit

from pipeline.segmentation.methods.hvq.corpus import (
    moving_average,
    spread_sample,
    unit_rows,
)
from pipeline.segments import Floats

COMPONENTS = 40
SAMPLE_RECORDINGS = 48
SMOOTHING = 3  # ticks
SOFTENING = 0.1  # keeps a tick at the mean from being blown up to unit length
# Full whitening drowns strong features in noise; none lets a few loud directions hide the rest.
WHITENING = 0.33


@dataclass(frozen=True)
class FrontEnd:
    pooling: int  # frames per tick; the last one of a recording may hold fewer
    floor: Floats  # added to a channel's deviation, so that an idle channel is not amplified
    projection: Floats

    def __call__(self, recording: Floats) -> Floats:
        return _ticks(_pooled(recording, self.pooling, self.floor)[0] @ self.projection)

    def with_frames(self, recording: Floats, directions: Floats) -> tuple[Floats, Floats]:
        """The ticks, and every single frame's extent along some directions of their space."""
        frames = _as_float32(recording)
        pooled, mean, scale = _pooled(frames, self.pooling, self.floor)
        projected = pooled @ self.projection
        length = np.linalg.norm(projected, axis=1).mean() + SOFTENING
        along = self.projection @ directions / (scale[:, None] * length)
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
        np.concatenate([_pooled(r, pooling, floor)[0] for r in sample])
    )
    variances = variances + 1e-4 * variances[0] + 1e-9
    gains = variances ** (-WHITENING / 2)
    gains /= np.sqrt(np.sum(variances * gains**2))
    return FrontEnd(pooling, floor, np.ascontiguousarray(axes * gains, dtype=np.float32))


@njit(cache=True)
def _add_up(
    recording: Floats, pooling: int, sums: Floats, squares: Floats, present: Floats
) -> None:
    for frame in range(len(recording)):
        tick, filled = frame // pooling, False
        for channel in range(recording.shape[1]):
            value = np.float64(recording[frame, channel])
            sums[tick, channel] += value
            squares[channel] += value * value
            filled |= value != 0
        present[tick] += filled


def _pooled(recording: Floats, pooling: int, floor: Floats) -> tuple[Floats, Floats, Floats]:
    """Each tick's mean of the standardised frames, and the mean and scale that standardised them.

    All-zero frames are missing data, so they count as the recording's mean.
    """
    length, width = recording.shape
    sizes = np.diff(np.arange(0, length, pooling), append=length)
    sums, squares, present = np.zeros((len(sizes), width)), np.zeros(width), np.zeros(len(sizes))
    _add_up(_as_float32(recording), pooling, sums, squares, present)
    total = max(present.sum(), 1)
    mean = sums.sum(axis=0) / total
    scale = np.sqrt(np.maximum(squares / total - mean**2, 0)) + floor
    pooled = (sums - present[:, None] * mean) / (sizes[:, None] * scale)
    return pooled.astype(np.float32), mean, scale


def _as_float32(recording: Floats) -> Floats:
    """Writable too, so that numba compiles one version for arrays from every source."""
    return np.require(recording, np.float32, ["C", "W"])


def _principal_axes(rows: Floats) -> tuple[Floats, Floats]:
    """Leading axes and their variances, by subspace iteration: linear in the width."""
    width = rows.shape[1]
    basis = np.random.default_rng(0).standard_normal((width, min(width, 128)), dtype=np.float32)
    for _ in range(3):
        basis = np.linalg.qr(rows.T @ (rows @ basis))[0]
    reduced = (rows @ basis).astype(np.float64)
    variances, axes = np.linalg.eigh(reduced.T @ reduced / len(rows))
    return basis @ axes[:, ::-1][:, :COMPONENTS], np.maximum(variances[::-1][:COMPONENTS], 0)
