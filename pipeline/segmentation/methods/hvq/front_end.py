"""Describe each tick by its level, its movement and its context, in a few dozen dimensions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pipeline.segmentation.methods.hvq.config import Hvq
from pipeline.segmentation.methods.hvq.corpus import moving_average, unit_rows
from pipeline.segmentation.methods.hvq.standardising import Pooled, Standardiser, as_float32
from pipeline.segments import Floats

LEVELS, MOVEMENTS, CONTEXTS = 40, 16, 24  # principal components of each kind
SMOOTHING, MOVEMENT_TICKS, CONTEXT_TICKS = 3, 7, 7
SOFTENING = 1.0  # of the scaling to unit length: directions carry over better than magnitudes do
STILL = 0.01  # the variance below which a channel counts as not moving
# Full whitening drowns strong features in noise; none lets a few loud directions hide the rest.
WHITENING = 0.48
LENGTH = 0.9  # the root mean square length of the ticks
AXIS_TICKS = 4000  # from which the principal axes are estimated


@dataclass(frozen=True)
class FrontEnd:
    standardise: Standardiser
    projection: Floats  # (channels, level components)
    movement_ticks: int
    movement_mean: Floats  # (channels,)
    movement_projection: Floats  # (channels, movement components)
    context_projection: Floats  # (2 × the components so far, context components)
    softening: float
    gain: float

    def __call__(self, recording: Floats) -> Floats:
        """(frames, channels) → (ticks, width)"""
        return self.ticks(self.standardise(recording))

    def ticks(self, pooled: Pooled) -> Floats:
        ticks = self._without_context(pooled)
        if self.context_projection.size:
            ticks = np.hstack([ticks, _context(ticks) @ self.context_projection])
        return ticks * np.float32(self.gain)

    def frame_extents(self, recording: Floats, pooled: Pooled, directions: Floats) -> Floats:
        """(frames, directions): how far single frames lie along directions of the ticks' space."""
        frames, levels = as_float32(recording), self.projection.shape[1]
        length = np.linalg.norm(pooled.means @ self.projection, axis=1).mean() + self.softening
        along = self.projection @ directions[:levels] * (self.gain / length / pooled.scale[:, None])
        low, high, centre, along = (
            part.astype(np.float32) for part in (pooled.low, pooled.high, pooled.centre, along)
        )
        clipped = np.maximum(frames, low)
        np.minimum(clipped, high, out=clipped)
        clipped -= centre
        extents = clipped @ along
        if self.standardise.zeros_are_gaps:
            suspects = np.flatnonzero(frames[:, 0] == 0)
            extents[suspects[~frames[suspects].any(axis=1)]] = 0
        return extents

    def _without_context(self, pooled: Pooled) -> Floats:
        parts = [pooled.means @ self.projection]
        if self.movement_projection.size:
            movement = _movement(pooled, self.movement_ticks)
            own = self.standardise.own_weight(len(movement) * self.standardise.pooling)
            movement -= own * movement.mean(axis=0) + (1 - own) * self.movement_mean
            parts.append(movement @ self.movement_projection)
        return moving_average(unit_rows(np.hstack(parts), self.softening), SMOOTHING)


def fit_front_end(standardise: Standardiser, pooled: Sequence[Pooled], options: Hvq) -> FrontEnd:
    movements = [_movement(each, MOVEMENT_TICKS) for each in pooled]
    mean = np.mean([movement.mean(axis=0) for movement in movements], axis=0)
    movements = [movement - movement.mean(axis=0) for movement in movements]
    axes = _projection(movements, MOVEMENTS)
    # In steady noise the movement changes by chance alone, and so does not last.
    lasting = np.concatenate([movement @ axes for movement in movements])
    lasting = np.sum(lasting[MOVEMENT_TICKS:] * lasting[:-MOVEMENT_TICKS]) / len(lasting)
    front_end = FrontEnd(
        standardise,
        _projection([each.means for each in pooled], LEVELS),
        MOVEMENT_TICKS,
        mean,
        axes * np.float32(options.movement * np.sqrt(max(lasting, 0))),
        np.empty(0, np.float32),
        SOFTENING,
        1,
    )
    ticks = list(map(front_end._without_context, pooled))
    length = np.sqrt(np.mean(np.concatenate(ticks) ** 2) * ticks[0].shape[1]) + np.float32(1e-9)
    return replace(
        front_end,
        context_projection=_projection(list(map(_context, ticks)), CONTEXTS)
        * (options.context * length),
        gain=float(LENGTH / (length * np.hypot(1, options.context))),
    )


def _movement(pooled: Pooled, window: int) -> Floats:
    """The log variance of each channel within and between the ticks around each one.

    Logarithms are averaged, so a single jump from step to step hardly counts as movement.
    """
    jumps = np.diff(pooled.means, axis=0, prepend=pooled.means[:1])
    variance = np.maximum(pooled.squares - pooled.means**2, 0) + jumps**2 / 2
    return moving_average(np.log(variance + np.float32(STILL)), window)


def _context(ticks: Floats) -> Floats:
    return np.hstack([moving_average(ticks, CONTEXT_TICKS, side) for side in (-1, 1)])


def _projection(tables: Sequence[Floats], components: int) -> Floats:
    """Onto the leading principal axes, partly whitened, to a total variance of 1."""
    step = 1 + sum(map(len, tables)) // AXIS_TICKS
    rows = np.concatenate([table[::step] for table in tables])
    basis = np.eye(rows.shape[1], min(rows.shape[1], 128), dtype=np.float32)
    if rows.shape[1] > 128:  # by subspace iteration, which is linear in the width
        basis = np.random.default_rng(0).standard_normal(basis.shape, dtype=np.float32)
        for _ in range(3):
            basis = np.linalg.qr(rows.T @ (rows @ basis))[0]
    reduced = (rows @ basis).astype(np.float64)
    variances, axes = np.linalg.eigh(reduced.T @ reduced / len(rows))
    variances = np.maximum(variances[::-1][:components], 0) + 1e-4 * variances[-1] + 1e-9
    gains = variances ** (-WHITENING / 2)
    gains /= np.sqrt(np.sum(variances * gains**2))
    return np.ascontiguousarray(basis @ axes[:, ::-1][:, :components] * gains, dtype=np.float32)
