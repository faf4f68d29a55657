"""A recording in outline: a few hundred ticks, each with its level, movement and neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.ndimage import uniform_filter1d

from pipeline.segments import Floats

TICKS = 240  # in a recording of median length
MOST_CHANNELS = 256  # of wider features an even sample is enough, and much quicker
LEVELS, MOVEMENTS = 32, 16  # principal components of each kind
# How much a channel moves differs less between people than its level, so it weighs more. That takes
# this correlation with the movement some ticks later; in steady noise it changes by chance alone.
MOVEMENT_WEIGHT, LASTING = 2.0, 0.1
MOVEMENT_TICKS, STILL = 3, 0.01  # below this variance a channel counts as not moving
NEIGHBOUR, NEIGHBOUR_WEIGHT = 2, 0.7  # the ticks so far before and after show the direction


def some_channels(features: Floats) -> Floats:
    return features[:, :: -(-features.shape[1] // MOST_CHANNELS)]


class _Standardised(NamedTuple):
    levels: Floats  # (ticks, channels)
    movements: Floats
    statistics: Floats  # (3, channels) that were removed: the mean, deviation and mean movement


class _Pooled(NamedTuple):
    """Each tick's mean and variance: (ticks, channels)."""

    means: Floats
    variances: Floats

    @classmethod
    def of(cls, features: Floats, pooling: int) -> Self:
        frames, pooling = some_channels(features), min(pooling, len(features))
        ticks = frames[: len(frames) // pooling * pooling].reshape(-1, pooling, frames.shape[1])
        ticks = (ticks - frames[0]).astype(np.float32, copy=False)  # which keeps small changes
        means = ticks.mean(axis=1)
        ticks -= means[:, None]
        variances = np.einsum("tfc,tfc->tc", ticks, ticks) / pooling
        return cls(means + frames[0].astype(np.float64), variances)

    @property
    def deviation(self) -> Floats:
        return np.sqrt(self.means.var(axis=0) + self.variances.mean(axis=0))

    def movements(self, scale: Floats) -> Floats:
        """The log variance around each tick."""
        jumps = np.diff(self.means, axis=0, prepend=self.means[:1])
        logs = np.log((self.variances + jumps**2 / 2) / scale**2 + STILL, dtype=np.float32)
        smooth: Floats = uniform_filter1d(logs, MOVEMENT_TICKS, axis=0, mode="nearest")
        return smooth

    def standardised(self, floor: Floats, usual: Floats | None = None) -> _Standardised:
        """By `usual` statistics, or else by its own, which takes out who was recorded."""
        centre, scale = (self.means.mean(axis=0), self.deviation) if usual is None else usual[:2]
        movements = self.movements(scale + floor)
        own = np.array([centre, scale, movements.mean(axis=0) if usual is None else usual[2]])
        levels = (self.means - centre) / (scale + floor)
        return _Standardised(levels.astype(np.float32), movements - own[2].astype(np.float32), own)


@dataclass(frozen=True)
class Outliner:
    pooling: int  # frames a tick; those left over at the end are dropped
    floor: Floats  # (channels,) added to a deviation, so that an idle channel is not amplified
    statistics: Floats  # the mean of the training recordings'
    level_axes: Floats  # (channels, components)
    movement_axes: Floats

    @classmethod
    def fit(cls, recordings: Sequence[Floats]) -> tuple[Self, list[Floats]]:
        """With the outlines of these recordings."""
        pooling = max(1, round(np.median(list(map(len, recordings))) / TICKS))
        pooled = [_Pooled.of(features, pooling) for features in recordings]
        deviation = np.mean([own.deviation for own in pooled], axis=0)
        floor = np.where(deviation > 0, 0.05 * deviation, 1)
        standardised = [own.standardised(floor) for own in pooled]
        levels, movements, statistics = zip(*standardised, strict=True)
        axes = _axes(levels, LEVELS), _movement_axes(movements)
        fitted = cls(pooling, floor, np.mean(statistics, axis=0), *axes)
        return fitted, list(map(fitted._outline, standardised))

    def __call__(self, features: Floats, as_part: bool = False) -> Floats:
        """(frames, channels) → (ticks, width). A part's own statistics are those of its steps."""
        pooled = _Pooled.of(features, self.pooling)
        return self._outline(pooled.standardised(self.floor, self.statistics if as_part else None))

    def _outline(self, own: _Standardised) -> Floats:
        ticks = np.hstack([own.levels @ self.level_axes, own.movements @ self.movement_axes])
        ticks /= np.linalg.norm(ticks, axis=1, keepdims=True) + 1  # tames the loudest ticks
        padded = NEIGHBOUR_WEIGHT * np.pad(ticks, ((NEIGHBOUR, NEIGHBOUR), (0, 0)), "edge")
        return np.hstack([ticks, padded[: len(ticks)], padded[-len(ticks) :]])


def _movement_axes(movements: Sequence[Floats]) -> Floats:
    axes, lag = _axes(movements, MOVEMENTS), MOVEMENT_TICKS + 1
    rows = np.concatenate(movements) @ axes
    lasting = float(np.sum(rows[lag:] * rows[:-lag]) / len(rows))
    return axes * np.float32(MOVEMENT_WEIGHT * min(max(lasting, 0) / LASTING, 1))


def _axes(tables: Sequence[Floats], components: int) -> Floats:
    """The leading principal axes, half whitened, and scaled to a total variance of 1."""
    rows = np.concatenate(tables)
    variances, axes = np.linalg.eigh((rows.T @ rows).astype(np.float64) / len(rows))
    variances = np.maximum(variances[-components:], 0) + 1e-4 * variances[-1] + 1e-9
    gains = variances**-0.25 / np.sqrt(np.sum(variances**0.5))
    return np.ascontiguousarray(axes[:, -components:] * gains, np.float32)
