"""Whether a recording is of this procedure at all.

A decoder puts steps on anything, so its confidence cannot say. These checks use only the features
and the decoded steps, and so serve every method. Each compares a recording with how the training
recordings do when they are left out in turn:

- values: how far its stretches lie from the nearest ones in training;
- steps: whether its steps differ from one another as they do in training;
- pace: how much of its variance is change from one frame to the next.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pipeline.analysis.deviations import FEWEST_RECORDINGS
from pipeline.analysis.outline import some_channels
from pipeline.analysis.visits import sample_of
from pipeline.segments import Floats, Ints, Segments

CHECKS = ("values", "steps", "pace")
WINDOWS, COMPONENTS, NEAR_SHARE = 100, 32, 0.25
# A check fails this many robust deviations from the usual, but never before the distance has
# doubled, the likeness has lost 40% or the change has tripled.
SPREADS, FARTHER, LIKENESS_LOST, ROUGHER = 3.5, 2.0, 0.4, 3.0


@dataclass(frozen=True)
class _Windows:
    """A recording as the means of up to WINDOWS equal stretches."""

    means: Floats  # (windows, channels)
    steps: Ints  # (windows,)
    roughness: float

    @classmethod
    def of(cls, features: Floats, segments: Segments) -> Self:
        frames = some_channels(features).astype(np.float64)
        bounds = np.unique(np.linspace(0, len(frames), WINDOWS + 1).astype(int))
        means = np.add.reduceat(frames, bounds[:-1]) / np.diff(bounds)[:, None]
        change = np.square(np.diff(frames, axis=0)).sum(axis=0) / len(frames)
        shares = change[change > 0] / frames.var(axis=0)[change > 0]
        steps = segments.at((bounds[:-1] + bounds[1:]) // 2)
        return cls(means, steps, float(shares.mean()) if len(shares) else 0)

    def step_sums(self, scale: Floats, steps: int) -> Floats:
        """(steps, channels + 1): each step's standardised windows summed, and then their number.

        A recording is standardised by itself, since people and sensors differ in level and range.
        """
        standard = (self.means - self.means.mean(axis=0)) / (self.means.std(axis=0) + 0.1 * scale)
        counted = np.column_stack([standard, np.ones(len(standard))])
        return (np.arange(steps)[:, None] == self.steps) @ counted


def _likeness(own: Floats, usual: Floats) -> float:
    """The cosine of two recordings' step means, each step weighted by its time in the first."""
    times = own[:, -1:]
    ours, theirs = (sums[:, :-1] / np.maximum(sums[:, -1:], 1) for sums in (own, usual))
    # A part of a recording was centred on the steps that it holds, so the others are too.
    theirs = theirs - np.sum(times * theirs, axis=0) / max(times.sum(), 1)
    ours, theirs = ours * np.sqrt(times), theirs * np.sqrt(times)
    return float(np.sum(ours * theirs) / (np.linalg.norm(ours) * np.linalg.norm(theirs) + 1e-9))


@dataclass(frozen=True)
class Familiarity:
    centre: Floats  # (channels,)
    scale: Floats  # infinite for a constant channel
    axes: Floats  # (channels, components)
    points: Floats  # (recordings, WINDOWS, components)
    step_sums: Floats  # of all recordings
    limits: Floats  # (checks,)

    @classmethod
    def fit(
        cls, recordings: Sequence[Floats], segments: Sequence[Segments], steps: int
    ) -> Self | None:
        """None if there are too few recordings to tell how much they vary."""
        if len(recordings) < FEWEST_RECORDINGS:
            return None
        sample = [_Windows.of(recordings[at], segments[at]) for at in sample_of(len(recordings))]
        means = np.concatenate([windows.means for windows in sample])
        centre, deviation = means.mean(axis=0), means.std(axis=0)
        scale = np.where(deviation > 1e-9 * np.abs(centre), deviation, np.inf)
        standard = (means - centre) / scale
        axes = np.linalg.eigh(standard.T @ standard)[1][:, -COMPONENTS:]
        projected = ((windows.means - centre) / scale @ axes for windows in sample)
        points = np.array(
            [np.resize(own, (WINDOWS, own.shape[1])) for own in projected], np.float32
        )
        sums = np.array([windows.step_sums(scale, steps) for windows in sample])
        fitted = cls(centre, scale, axes, points, sums.sum(axis=0), np.zeros(len(CHECKS)))

        left_out = [
            replace(
                fitted, points=np.delete(points, at, axis=0), step_sums=fitted.step_sums - sums[at]
            )._strangeness(windows)
            for at, windows in enumerate(sample)
        ]
        usual = np.median(left_out, axis=0)
        spread = 1.4826 * np.median(np.abs(left_out - usual), axis=0)
        margins = [np.log(FARTHER), LIKENESS_LOST * abs(usual[1]), np.log(ROUGHER)]
        return replace(fitted, limits=usual + np.maximum(SPREADS * spread, margins))

    def _strangeness(self, windows: _Windows) -> Floats:
        """(checks,)"""
        standard = (windows.means - self.centre) / self.scale
        projected = (-2 * standard @ self.axes).astype(np.float32)
        points = self.points.reshape(-1, projected.shape[1])
        apart = points @ projected.T + np.einsum("pc,pc->p", points, points)[:, None]
        apart = apart.reshape(len(self.points), WINDOWS, -1)
        # Not the very nearest recording: in training, that is often the same person's.
        near = np.quantile(apart.min(axis=1), NEAR_SHARE, axis=0)
        nearest = np.sqrt(np.maximum(near + np.sum(standard**2, axis=1), 0))
        likeness = _likeness(windows.step_sums(self.scale, len(self.step_sums)), self.step_sums)
        distance, roughness = np.log(np.add([np.median(nearest), windows.roughness], 1e-6))
        return np.array([distance, -likeness, roughness])

    def failed_checks(self, features: Floats, segments: Segments) -> list[str]:
        failed = self._strangeness(_Windows.of(features, segments)) > self.limits
        return [check for check, fails in zip(CHECKS, failed, strict=True) if fails]
