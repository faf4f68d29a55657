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
MOVEMENT_TICKS, STILL = 3, 0.01  # below this variance a channel counts as not moving
NEIGHBOUR, NEIGHBOUR_WEIGHT = 2, 0.7  # the ticks so far before and after show the direction


def some_channels(features: Floats) -> Floats:
    return features[:, :: -(-features.shape[1] // MOST_CHANNELS)]


class _Pooled(NamedTuple):
    """Tables of (ticks, channels), measured from the recording's own mean."""

    means: Floats
    variances: Floats

    @classmethod
    def of(cls, features: Floats, pooling: int) -> Self:
        frames, pooling = some_channels(features), min(pooling, len(features))
        ticks = frames[: len(frames) // pooling * pooling].reshape(-1, pooling, frames.shape[1])
        ticks = (ticks - frames[0]).astype(np.float32, copy=False)
        means = ticks.mean(axis=1)
        ticks -= means[:, None]
        return cls(means - means.mean(axis=0), np.einsum("tfc,tfc->tc", ticks, ticks) / pooling)

    @property
    def deviation(self) -> Floats:
        return np.sqrt(np.mean(self.means**2 + self.variances, axis=0))

    def standardised(self, floor: Floats) -> tuple[Floats, Floats]:
        """The levels, and the log variance around each tick, whoever was recorded."""
        scale = self.deviation + floor
        levels = self.means / scale
        jumps = np.diff(levels, axis=0, prepend=levels[:1])
        movements = np.log(self.variances / scale**2 + jumps**2 / 2 + STILL)
        movements = uniform_filter1d(movements, MOVEMENT_TICKS, axis=0, mode="nearest")
        return levels, movements - movements.mean(axis=0)


@dataclass(frozen=True)
class Outliner:
    pooling: int  # frames a tick; those left over at the end are dropped
    floor: Floats  # (channels,) added to a deviation, so that an idle channel is not amplified
    level_axes: Floats  # (channels, components)
    movement_axes: Floats

    @classmethod
    def fit(cls, recordings: Sequence[Floats]) -> tuple[Self, list[Floats]]:
        """With the outlines of these recordings."""
        pooling = max(1, round(np.median(list(map(len, recordings))) / TICKS))
        pooled = [_Pooled.of(features, pooling) for features in recordings]
        deviation = np.mean([own.deviation for own in pooled], axis=0)
        floor = np.where(deviation > 0, 0.05 * deviation, 1).astype(np.float32)
        levels, movements = zip(*(own.standardised(floor) for own in pooled), strict=True)
        fitted = cls(pooling, floor, _axes(levels, LEVELS), _axes(movements, MOVEMENTS))
        return fitted, list(map(fitted._outline, levels, movements))

    def __call__(self, features: Floats) -> Floats:
        """(frames, channels) → (ticks, width)"""
        return self._outline(*_Pooled.of(features, self.pooling).standardised(self.floor))

    def _outline(self, levels: Floats, movements: Floats) -> Floats:
        ticks = np.hstack([levels @ self.level_axes, movements @ self.movement_axes])
        ticks /= np.linalg.norm(ticks, axis=1, keepdims=True) + 1  # tames the loudest ticks
        padded = NEIGHBOUR_WEIGHT * np.pad(ticks, ((NEIGHBOUR, NEIGHBOUR), (0, 0)), "edge")
        return np.hstack([ticks, padded[: len(ticks)], padded[-len(ticks) :]])


def _axes(tables: Sequence[Floats], components: int) -> Floats:
    """The leading principal axes, half whitened, and scaled to a total variance of 1."""
    rows = np.concatenate(tables)
    variances, axes = np.linalg.eigh((rows.T @ rows).astype(np.float64) / len(rows))
    variances = np.maximum(variances[-components:], 0) + 1e-4 * variances[-1] + 1e-9
    gains = variances**-0.25 / np.sqrt(np.sum(variances**0.5))
    return np.ascontiguousarray(axes[:, -components:] * gains, np.float32)
