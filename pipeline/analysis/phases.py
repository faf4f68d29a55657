"""Learn the phases that all recordings pass through, by lining them up and averaging, in turn."""

from typing import NamedTuple, Self

import numpy as np
from scipy.ndimage import gaussian_filter1d

from pipeline.analysis.warping import best_way
from pipeline.segments import Floats, Ints

TICKS_A_PHASE, ROUNDS = 1.5, 4
SMOOTHING = 0.5  # of the means, in phases. Early rounds take more, since they line up less well
NOISE_TICKS, SHRINKAGE = 3, 0.5  # noise is measured over a few ticks, and shrunk towards a sphere
CHANCE_RECORDINGS = 9
LOWEST = -3.0  # no single tick may force a detour


class Reading(NamedTuple):
    """A recording's log-likelihoods against the origin's, scaled so that a usual tick gets 1."""

    scores: Floats  # (ticks, phases)
    phases: Ints  # (ticks,) on the best way without a detour

    @classmethod
    def of(cls, outline: Floats, directions: Floats, offsets: Floats, laps: int = 1) -> Self:
        """With several `laps`, each equal part of the recording goes through the phases anew."""
        scores = np.maximum(outline @ directions - offsets, LOWEST, dtype=np.float32)
        entered = [best_way(lap, -np.inf)[0] for lap in np.array_split(scores, laps)]
        return cls(scores, np.concatenate(entered) - 1)

    @property
    def fits(self) -> Floats:
        """(ticks,)"""
        return self.scores[np.arange(len(self.scores)), self.phases]


def learn_phases(outlines: list[Floats]) -> "Phases":
    count = max(1, int(np.median(list(map(len, outlines))) / TICKS_A_PHASE))
    phases: list[Ints] = [np.arange(len(own)) * count // len(own) for own in outlines]
    for left in reversed(range(ROUNDS)):
        learned = Phases.of(outlines, phases, count, SMOOTHING * (1 + left))
        phases = [reading.phases for reading in learned.held_out]
        if left:
            phases = _evened(phases, count)
    return Phases.of(outlines, phases, count, SMOOTHING)


class Phases(NamedTuple):
    """A Gaussian for each phase, with the same noise."""

    directions: Floats  # (outline width, phases)
    offsets: Floats  # (phases,)
    held_out: list[Reading]  # of each recording, by the means of the others

    @classmethod
    def of(cls, outlines: list[Floats], phases: list[Ints], count: int, smoothing: float) -> Self:
        shares = gaussian_filter1d(np.eye(count, dtype=np.float32), smoothing, 1, mode="nearest")
        weights = [shares[own] for own in phases]
        sums = np.array([w.T @ ticks for w, ticks in zip(weights, outlines, strict=True)])
        sizes = np.array([w.sum(axis=0) for w in weights])[..., None]
        total, size = sums.sum(axis=0), sizes.sum(axis=0)
        means = total / (size + 1)
        noise = np.concatenate(outlines) - means[np.concatenate(phases)]
        noise = noise[: len(noise) // NOISE_TICKS * NOISE_TICKS]
        noise = noise.reshape(-1, NOISE_TICKS, means.shape[1]).sum(axis=1)
        covariance = (noise.T @ noise).astype(np.float64)
        sphere = (np.trace(covariance) / len(covariance) + 1e-9) * np.eye(len(covariance))
        precision = np.linalg.inv((1 - SHRINKAGE) * covariance + SHRINKAGE * sphere)
        gain = np.average(np.sum(means @ precision * means, axis=1) / 2, weights=size[:, 0])
        precision = (precision / (gain + 1e-30)).astype(np.float32)

        def scorer(means: Floats) -> tuple[Floats, Floats]:
            directions = means @ precision
            return directions.T, np.sum(directions * means, axis=1) / 2

        others = map(scorer, (total - sums) / (size - sizes + 1))
        readings = [Reading.of(ticks, *own) for ticks, own in zip(outlines, others, strict=True)]
        return cls(*scorer(means), readings)

    def chance_fit(self, outlines: list[Floats]) -> float:
        """The median fit of some recordings, once the signs of their axes are drawn at random."""
        rng, signs = np.random.default_rng(0), np.array([-1, 1], np.float32)
        unrelated = (own * rng.choice(signs, own.shape[1]) for own in outlines[:CHANCE_RECORDINGS])
        readings = (Reading.of(own, self.directions, self.offsets) for own in unrelated)
        return float(np.median([reading.fits.mean() for reading in readings]))


def _evened(phases: list[Ints], count: int) -> list[Ints]:
    """Numbered anew, so that all phases usually last equally long."""
    ticks = np.array([np.bincount(own, minlength=count) for own in phases], float)
    usual = np.median(gaussian_filter1d(ticks, 1, axis=1), axis=0) + 1e-3
    bounds = np.append(0, np.cumsum(usual)) / usual.sum() * count
    arrivals = np.cumsum(np.pad(ticks, ((0, 0), (1, 0))), axis=1)
    return [np.interp(np.arange(own[-1]) + 0.5, own, bounds).astype(np.int64) for own in arrivals]
