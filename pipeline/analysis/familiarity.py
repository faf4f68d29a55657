"""Whether a recording is of this procedure at all.

A decoder puts steps on anything, so its confidence cannot say. These checks use only the features
and the decoded steps, and so serve every method.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pipeline.segments import NONE, Floats, Segments

SAMPLE_RECORDINGS, WINDOWS, COMPONENTS = 60, 100, 32
MOST_CHANNELS = 256  # of wider features an even sample is enough, and much quicker
FEWEST_RECORDINGS = 5
CHECKS = ("values", "steps", "pace")
SPREADS, MARGINS = 4.0, np.array([np.log(2), 0.35, np.log(2)])


def _channels(features: Floats) -> Floats:
    return features[:, :: -(-features.shape[1] // MOST_CHANNELS)]


@dataclass(frozen=True)
class _Windows:
    """A recording as the means of up to WINDOWS equal stretches."""

    means: Floats  # (windows, channels)
    steps: np.ndarray  # (windows,)
    roughness: float  # the log of the change from frame to frame, as a share of the variance

    @classmethod
    def of(cls, features: Floats, segments: Segments) -> Self:
        frames = _channels(features).astype(np.float32)
        bounds = np.unique(np.linspace(0, len(frames), WINDOWS + 1).astype(int))
        means = np.add.reduceat(frames, bounds[:-1], dtype=np.float64) / np.diff(bounds)[:, None]
        variance = frames.var(axis=0)
        moving = variance > 0
        change = np.square(np.diff(frames[:, moving], axis=0)).sum(axis=0) / len(frames)
        roughness = np.mean(change / variance[moving]) if moving.any() else 0
        return cls(means, segments.at((bounds[:-1] + bounds[1:]) // 2), np.log(roughness + 1e-6))


@dataclass(frozen=True)
class Familiarity:
    centre: Floats  # (channels,)
    scale: Floats
    axes: Floats  # (channels, components)
    points: Floats  # (windows of all recordings, components)
    patterns: Floats  # (steps, channels): how each step differs from its recording's mean
    usual: Floats  # (checks,) the training recordings' median
    limits: Floats  # (checks,) how far from it a recording may lie

    @classmethod
    def fit(
        cls, recordings: Sequence[Floats], segments: Sequence[Segments], steps: int
    ) -> Self | None:
        """None if there are too few recordings to tell how much they vary."""
        if len(recordings) < FEWEST_RECORDINGS:
            return None
        chosen = np.unique(np.linspace(0, len(recordings) - 1, SAMPLE_RECORDINGS).astype(int))
        sample = [_Windows.of(recordings[at], segments[at]) for at in chosen]
        means = np.concatenate([windows.means for windows in sample])
        centre, deviation = means.mean(axis=0), means.std(axis=0)
        scale = np.where(deviation > 1e-6 * np.abs(centre), deviation, np.inf)
        standard = (means - centre) / scale
        axes = np.linalg.eigh(standard.T @ standard)[1][:, -COMPONENTS:]
        sums = np.zeros((len(sample), steps + 1, len(centre)))  # the last row takes NONE
        for own, windows in zip(sums, sample, strict=True):
            np.add.at(own, windows.steps, (windows.means - windows.means.mean(axis=0)) / scale)
        nothing = np.zeros(len(CHECKS))
        fitted = cls(centre, scale, axes, standard @ axes, sums.sum(axis=0), nothing, nothing)

        owners = np.repeat(np.arange(len(sample)), [len(windows.means) for windows in sample])
        held_out = [
            replace(
                fitted, points=fitted.points[owners != at], patterns=fitted.patterns - sums[at]
            )._measures(windows)
            for at, windows in enumerate(sample)
        ]
        usual = np.median(held_out, axis=0)
        spread = 1.4826 * np.median(np.abs(held_out - usual), axis=0)
        return replace(fitted, usual=usual, limits=np.maximum(SPREADS * spread, MARGINS))

    def _measures(self, windows: _Windows) -> Floats:
        """(checks,): each rises as the recording gets stranger."""
        standard = (windows.means - self.centre) / self.scale
        own = standard @ self.axes
        apart = np.sum(self.points**2, axis=1) - 2 * own @ self.points.T
        nearest = np.maximum(apart.min(axis=1) + np.sum(standard**2, axis=1), 0)

        changes = standard - standard.mean(axis=0)
        expected = np.where(windows.steps[:, None] == NONE, 0, self.patterns[windows.steps])
        lengths = np.linalg.norm(changes, axis=1) * np.linalg.norm(expected, axis=1)
        likeness = np.mean(np.sum(changes * expected, axis=1) / np.maximum(lengths, 1e-9))
        return np.array([np.log(np.median(nearest) + 1e-9) / 2, -likeness, windows.roughness])

    def failed_checks(self, features: Floats, segments: Segments) -> list[str]:
        excess = self._measures(_Windows.of(features, segments)) - self.usual
        return [c for c, over in zip(CHECKS, excess > self.limits, strict=True) if over]
