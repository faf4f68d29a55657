"""Fit one codebook by decoding over time."""

from dataclasses import dataclass

import numpy as np

from pipeline.segmentation.decoding.chains import count_moves, learned_chain, posteriors
from pipeline.segmentation.methods.hvq.corpus import Corpus
from pipeline.segmentation.scores import Chain
from pipeline.segments import Floats, Ints

NOISE_WINDOW = 6
SHRINKAGE = 0.7  # of the noise covariance, towards a sphere
EVIDENCE_SCALE = 0.62
# Strong features would cut steps into pieces and weak ones would never leave a code, so the
# evidence per tick is pulled part of the way towards a typical strength.
TYPICAL_STRENGTH = 1.9
STRENGTH_PULL = 0.25
# Codes sit short of their means. Otherwise one near the origin takes every tick in doubt.
CENTRE_SCALE = 0.8
FEWEST_TO_HOLD_OUT = 3  # recordings; with fewer there are too few others to learn from


@dataclass(frozen=True)
class Codebook:
    whitening: Floats  # after it, half a squared distance is a negative log-likelihood
    centres: Floats  # in the whitened space
    shares: Floats  # ticks × codes: the probability of each assignment
    moves: Floats  # expected moves from code to code, where the chain was learned
    chain: Chain
    log_likelihood: float  # relative to one code at the origin

    @property
    def labels(self) -> Ints:
        return self.shares.argmax(axis=1)


def refine(
    corpus: Corpus,
    shares: Floats,
    rounds: int,
    *,
    chain: Chain | None = None,
    rank: Ints | None = None,
) -> Codebook:
    """Alternate fitting the codes and reassigning the ticks, starting from `shares`.

    The chain is learned too, within `rank`, unless they are given.
    """
    moves = count_moves(shares, corpus.bounds)
    for _ in range(rounds):
        whitening, centres = fit_centres(corpus, shares)
        scores = held_out_scores(corpus, corpus.ticks @ whitening, shares)
        allowed = chain or learned_chain(moves, shares, corpus.bounds, rank)
        shares, moves, log_likelihood = posteriors(scores, corpus.bounds, allowed, chain is None)
    return Codebook(whitening, centres, shares, moves, allowed, log_likelihood)


def fit_centres(corpus: Corpus, shares: Floats) -> tuple[Floats, Floats]:
    """The whitening of the noise that all codes share, and the whitened mean of each code."""
    sizes = shares.sum(axis=0)
    means = shares.T @ corpus.ticks / (sizes[:, None] + 1)
    residuals = corpus.ticks - shares @ means
    # Neighbouring ticks repeat each other's noise. The covariance of sums over a window
    # discounts that, direction by direction, so slow drift is not mistaken for a step.
    window, width = min(NOISE_WINDOW, len(residuals)), residuals.shape[1]
    sums = residuals[: len(residuals) // window * window].reshape(-1, window, width).sum(axis=1)
    covariance = (sums.T @ sums).astype(np.float64) / (len(sums) * window)
    sphere = (np.trace(covariance) / width + 1e-6) * np.eye(width)
    covariance = (1 - SHRINKAGE) * covariance + SHRINKAGE * sphere
    whitening = np.linalg.cholesky(EVIDENCE_SCALE * np.linalg.inv(covariance))
    strength = np.average(((means @ whitening) ** 2).sum(axis=1), weights=sizes) + 1e-6
    whitening = (whitening * (TYPICAL_STRENGTH / strength) ** (STRENGTH_PULL / 2)).astype(
        np.float32
    )
    return whitening, CENTRE_SCALE * means @ whitening


def held_out_scores(corpus: Corpus, ticks: Floats, shares: Floats) -> Floats:
    """Score each recording against code means taken from the other recordings.

    A code can then survive only by describing something that recordings have in common.
    """
    sums, sizes = shares.T @ ticks, shares.sum(axis=0)
    own_share = float(len(corpus.spans) >= FEWEST_TO_HOLD_OUT)
    scores = np.empty_like(shares)
    for span in corpus.spans:
        own = own_share * shares[span]
        centres = (
            CENTRE_SCALE * (sums - own.T @ ticks[span]) / (sizes - own.sum(axis=0) + 1)[:, None]
        )
        scores[span] = ticks[span] @ centres.T - 0.5 * (centres**2).sum(axis=1)
    return scores
