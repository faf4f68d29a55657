"""Fit one codebook as a hidden Markov model, by expectation-maximisation (EM)."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dtrtri

from pipeline.segmentation.decoding.chains import count_transitions, forward_backward, learned_chain
from pipeline.segmentation.methods.hvq.corpus import Corpus
from pipeline.segmentation.scores import Chain
from pipeline.segments import Floats, Ints

NOISE_WINDOW = 7
SHRINKAGE = 0.7  # of the noise covariance, towards a sphere
EVIDENCE_SCALE = 0.57
# Strong features would cut steps into pieces and weak ones would never leave a code, so the
# evidence per tick is pulled part of the way towards a typical strength.
TYPICAL_STRENGTH = 1.9
STRENGTH_PULL = 0.2
# Codes sit short of their means. Otherwise one near the origin takes every tick in doubt.
CENTRE_SCALE = 0.87
FEWEST_TO_HOLD_OUT = 3  # recordings; with fewer there are too few others to learn from


class Gaussians(NamedTuple):
    """A mean for each code, and the noise that they share."""

    whitening: Floats  # (width, width); after it, half a squared distance is a log-likelihood
    centres: Floats  # (codes, width) in the whitened space

    def scores(self, ticks: Floats) -> Floats:
        """(ticks, codes) log-likelihoods, relative to a code at the origin."""
        return ticks @ (self.whitening @ self.centres.T) - 0.5 * (self.centres**2).sum(axis=1)


@dataclass(frozen=True)
class Codebook:
    gaussians: Gaussians
    chain: Chain
    posteriors: Floats  # (ticks, codes)
    transition_counts: Floats  # (from, to)
    gain: float  # held-out log-likelihood per tick, relative to one code at the origin

    @cached_property
    def codes(self) -> Ints:
        return self.posteriors.argmax(axis=1)

    def applied_to(self, corpus: Corpus) -> Floats:
        """The posteriors of other ticks."""
        scores = self.gaussians.scores(corpus.ticks)
        return forward_backward(scores, corpus.bounds, self.chain).posteriors


def run_em(
    corpus: Corpus,
    posteriors: Floats,
    rounds: int,
    *,
    chain: Chain | None = None,
    rank: Ints | None = None,
    log_prior: Floats | None = None,
) -> Codebook:
    """Alternate fitting the codes and reassigning the ticks, starting from `posteriors`.

    The chain is learned too, within `rank`, unless it is given. A (ticks, codes) `log_prior`
    is added to the evidence.
    """
    counts = count_transitions(posteriors, corpus.bounds)
    for _ in range(rounds):
        gaussians, scores = held_out_scores(corpus, posteriors)
        if log_prior is not None:
            scores += log_prior
        allowed = chain or learned_chain(counts, posteriors, corpus.bounds, rank)
        posteriors, counts, log_likelihood = forward_backward(scores, corpus.bounds, allowed)
    return Codebook(gaussians, allowed, posteriors, counts, log_likelihood / len(posteriors))


def held_out_scores(corpus: Corpus, posteriors: Floats) -> tuple[Gaussians, Floats]:
    """Fit the codes, and score each recording against means taken from the other recordings.

    A code can then survive only by describing something that recordings have in common.
    """
    own_sums, own_sizes = _sums_by_recording(corpus, posteriors)
    sums, sizes = own_sums.sum(axis=0), own_sizes.sum(axis=0)
    gaussians = _gaussians(corpus, posteriors, sums / (sizes + 1), sizes[:, 0])
    if len(corpus.spans) < FEWEST_TO_HOLD_OUT:
        return gaussians, gaussians.scores(corpus.ticks)
    means = (sums - own_sums) * (CENTRE_SCALE / (sizes - own_sizes + 1))
    precision = gaussians.whitening @ gaussians.whitening.T
    directions = (means.reshape(-1, len(precision)) @ precision).reshape(means.shape)
    offsets = 0.5 * np.einsum("rcd,rcd->rc", directions, means)
    scores = np.empty_like(posteriors)
    for span, direction, offset in zip(corpus.spans, directions, offsets, strict=True):
        np.subtract(corpus.ticks[span] @ direction.T, offset, out=scores[span])
    return gaussians, scores


def explained_share(corpus: Corpus, posteriors: Floats) -> float:
    """The share of the ticks' variance that the codes' means in the other recordings predict."""
    own_sums, own_sizes = _sums_by_recording(corpus, posteriors)
    held_out = len(corpus.spans) >= FEWEST_TO_HOLD_OUT
    sums, sizes = (own.sum(axis=0) - held_out * own for own in (own_sums, own_sizes))
    return float(np.sum(own_sums * sums / (sizes + 1)) / (np.sum(corpus.ticks**2) + 1e-9))


def _sums_by_recording(corpus: Corpus, posteriors: Floats) -> tuple[Floats, Floats]:
    """Of the ticks, (recordings, codes, width), and of their weights, (recordings, codes, 1)."""
    sums = np.stack([posteriors[span].T @ corpus.ticks[span] for span in corpus.spans])
    return sums, corpus.totals(posteriors)[..., None]


def _gaussians(corpus: Corpus, posteriors: Floats, means: Floats, sizes: Floats) -> Gaussians:
    # Neighbouring ticks repeat each other's noise. The covariance of sums over a window
    # discounts that, direction by direction, so slow drift is not mistaken for a step.
    window, width = min(NOISE_WINDOW, len(posteriors)), means.shape[1]
    ones, whole = np.ones(window, np.float32), len(posteriors) // window * window
    residuals = ones @ corpus.ticks[:whole].reshape(-1, window, width)
    residuals -= ones @ posteriors[:whole].reshape(-1, window, len(means)) @ means
    covariance = (residuals.T @ residuals).astype(np.float64) / whole
    sphere = (np.trace(covariance) / width + 1e-6) * np.eye(width)
    covariance = (1 - SHRINKAGE) * covariance + SHRINKAGE * sphere
    whitening = dtrtri(np.linalg.cholesky(covariance / EVIDENCE_SCALE), lower=1)[0].T
    strength = np.average(((means @ whitening) ** 2).sum(axis=1), weights=sizes) + 1e-6
    whitening = (whitening * (TYPICAL_STRENGTH / strength) ** (STRENGTH_PULL / 2)).astype("f4")
    return Gaussians(whitening, CENTRE_SCALE * means @ whitening)
