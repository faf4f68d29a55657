"""The difference between two groups in many measures at once, tested by permutation."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import comb

import numpy as np

from pipeline.segments import Floats

BATCHES, BATCH = 20, 500  # of permutations
VARIANCE_FLOOR = 0.01  # of a measure's whole variance: counts are often constant within a group


@dataclass(frozen=True)
class Contrast:
    """Each array is (measures,). A difference is the second group less the first."""

    first: Floats  # the means
    second: Floats
    low: Floats  # the 95% t interval of the difference, not corrected
    high: Floats
    effect: Floats  # Hedges' g; NaN where nothing varies within the groups
    p: Floats
    p_adjusted: Floats
    least_p: float  # the lowest adjusted p-value that so many subjects can give


def _welch(standard: Floats, in_second: Floats) -> Floats:
    """|t| as (assignments, measures), from (subjects, measures) and (assignments, subjects)."""
    means, errors = [], []
    for chosen in (1 - in_second, in_second):
        size = chosen[0].sum()
        means.append(chosen @ standard / size)
        variance = (chosen @ standard**2 - size * means[-1] ** 2) / (size - 1)
        errors.append((variance + VARIANCE_FLOOR) / size)
    return np.abs(means[1] - means[0]) / np.sqrt(errors[0] + errors[1])


def _statistics(first: Floats, second: Floats, paired: bool) -> Iterator[Floats]:
    """The observed statistics as (1, measures), then batches of them under shuffled groups."""
    rng = np.random.default_rng(0)
    if paired:
        differences = second - first
        scaled = differences / np.maximum(np.linalg.norm(differences, axis=0), 1e-12)
        yield np.abs(scaled.sum(axis=0, keepdims=True))  # which rises with the paired t
        for _ in range(BATCHES):
            yield np.abs(rng.choice([-1.0, 1.0], (BATCH, len(scaled))) @ scaled)
    else:
        values = np.concatenate([first, second])
        standard = (values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-9)
        in_second = np.repeat([0.0, 1.0], [len(first), len(second)])
        yield _welch(standard, in_second[None])
        for _ in range(BATCHES):
            yield _welch(standard, rng.permuted(np.tile(in_second, (BATCH, 1)), axis=1))


def _margin(first: Floats, second: Floats, paired: bool) -> Floats:
    """Half the 95% interval: Student's for pairs, Welch's otherwise."""
    from scipy.special import stdtrit  # slow to load, and most runs have no groups

    samples = [second - first] if paired else [first, second]
    errors = [sample.var(axis=0, ddof=1) / len(sample) + 1e-30 for sample in samples]
    error = np.sum(errors, axis=0)
    shares = [e**2 / (len(sample) - 1) for e, sample in zip(errors, samples, strict=True)]
    return stdtrit(error**2 / np.sum(shares, axis=0), 0.975) * np.sqrt(error)


def contrast(first: Floats, second: Floats, paired: bool, families: int) -> Contrast:
    """Both groups are (subjects, measures); if `paired`, the rows are the same subjects.

    The correction is Westfall and Young's largest statistic over the measures, and Bonferroni's
    over the `families` of measures that are tested in all.
    """
    observed, *_ = next(statistics := _statistics(first, second, paired)) - 1e-7  # ties count
    alone, among_all = np.ones(len(observed)), np.ones(len(observed))
    for shuffled in statistics:
        alone += np.sum(shuffled >= observed, axis=0)
        among_all += np.sum(shuffled.max(axis=1, keepdims=True) >= observed, axis=0)

    m, n, draws = len(first), len(second), BATCHES * BATCH + 1
    arrangements = 2 ** (m - 1) if paired else comb(m + n, m) // (2 if m == n else 1)
    least = 1 / min(arrangements, draws)
    means = first.mean(axis=0), second.mean(axis=0)
    difference, margin = means[1] - means[0], _margin(first, second, paired)
    pooled = np.sqrt((m * first.var(axis=0) + n * second.var(axis=0)) / (m + n - 2))
    small_sample = 1 - 3 / (4 * (m + n) - 9)
    return Contrast(
        *means,
        difference - margin,
        difference + margin,
        small_sample * difference / np.where(pooled > 1e-9, pooled, np.nan),
        np.maximum(alone / draws, least),
        np.minimum(families * np.maximum(among_all / draws, least), 1),
        min(families * least, 1),
    )
