"""A hidden Markov model with a state for each label and one for the background, learned from tags.

CMCS needs only the most telling snippets to get a recording's tags right, so its scores flicker.
This model has to account for every snippet, and knows that actions last and follow one another.
The states are Gaussians with one shared covariance, which makes their log likelihoods linear.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit
from scipy.special import softmax

from pipeline.segments import Floats, Ints
from pipeline.support.console import track

ROUNDS = 15  # of EM
SETTLING_ROUNDS = 4  # before transitions are learned
SHRINKAGE = 0.3  # added to the variance of each standardised descriptor
BACKGROUND_START = 0.25  # its share of every snippet, before the first round
PRIOR_TRANSITIONS = 4  # from each state, spread over all others
BALANCING_ROUNDS = 3
# Neighbouring snippets say much the same, so a whole action counts as only so many observations.
OBSERVATIONS_IN_TRAINING, OBSERVATIONS, NETWORK_OBSERVATIONS = 2.0, 1.5, 3.0
NETWORK_DOUBT = 0.01  # added to CMCS's probabilities, so that it cannot rule a state out
TINY = 1e-12


@njit(cache=True)
def forward_backward(likelihoods: Floats, transitions: Floats, counts: Floats | None) -> Floats:
    """The posteriors (snippets, states). Expected transitions are added to `counts`, if given."""
    posteriors = np.empty_like(likelihoods)
    belief = likelihoods[0]
    for t in range(len(likelihoods)):
        if t:
            belief = (posteriors[t - 1] @ transitions) * likelihoods[t]
        posteriors[t] = belief / belief.sum()
    future = np.ones(len(transitions))
    for t in range(len(likelihoods) - 2, -1, -1):
        following = likelihoods[t + 1] * future
        future = transitions @ following
        total = posteriors[t] @ future
        if counts is not None:
            counts[:] += np.outer(posteriors[t], following / total) * transitions
        posteriors[t] *= future / total
        future /= future.sum()
    return posteriors


def _balanced(likelihoods: Floats) -> Floats:
    """Favour the tags that get few snippets, or the commonest tag would take them all.

    The last of the (snippets, states) is the background, which needs no share.
    """
    tags = likelihoods.shape[1] - 1
    for _ in range(BALANCING_ROUNDS):
        likelihoods = likelihoods / likelihoods.sum(axis=1, keepdims=True)
        likelihoods[:, :-1] /= np.sqrt(tags * likelihoods[:, :-1].mean(axis=0) + TINY)
    return likelihoods


@dataclass(frozen=True)
class Tagged:
    """A training recording."""

    descriptors: Floats  # (snippets, descriptors)
    states: Ints  # those that it may take: its tags, then the background

    def first_posteriors(self) -> Floats:
        shares = np.full(len(self.states), (1 - BACKGROUND_START) / max(1, len(self.states) - 1))
        shares[-1] = 1 - shares[:-1].sum()
        return np.tile(shares, (len(self.descriptors), 1))


class _Gaussians:
    """The M step for the states' means and their covariance."""

    def __init__(self, recordings: Sequence[Tagged], states: int) -> None:
        self._recordings, self._states = recordings, states
        self._count = sum(len(r.descriptors) for r in recordings)
        self._mean = sum(r.descriptors.sum(axis=0, dtype=float) for r in recordings) / self._count
        centred = (r.descriptors - self._mean for r in recordings)
        self._covariance = sum(rows.T @ rows for rows in centred) / self._count
        self._shrinkage = np.diag(SHRINKAGE * np.diagonal(self._covariance) + 1e-8)

    def fit(self, posteriors: Sequence[Floats]) -> tuple[Floats, Floats]:
        """Weights (descriptors, states) and a bias, which give log likelihoods."""
        sizes, sums = np.zeros(self._states), np.zeros((self._states, len(self._shrinkage)))
        for recording, own in zip(self._recordings, posteriors, strict=True):
            sizes[recording.states] += own.sum(axis=0)
            sums[recording.states] += own.T.astype(np.float32) @ recording.descriptors
        means = (sums - sizes[:, None] * self._mean) / (sizes[:, None] + 1e-3)
        within = self._covariance - (means.T * sizes) @ means / self._count
        weights = np.linalg.solve(within + self._shrinkage, means.T)
        bias = -((means / 2 + self._mean) * weights.T).sum(axis=1)
        return weights.astype(np.float32), bias


@dataclass(frozen=True)
class Hmm:
    weights: Floats  # (descriptors, states)
    bias: Floats  # (states,)
    transitions: Floats  # (from, to)

    @classmethod
    def train(cls, recordings: Sequence[Tagged], states: int, duration: float) -> Self:
        """EM from even shares of each recording's tags. `duration` is an action's, in snippets."""
        gaussians = _Gaussians(recordings, states)
        posteriors = [recording.first_posteriors() for recording in recordings]
        transitions = np.eye(states) * (1 - 1 / duration) + 1 / (duration * states)
        for done in track(range(ROUNDS), "Fitting the HMM"):
            weights, bias = gaussians.fit(posteriors)
            # The first means lie close together, so at first they are taken more literally.
            trust = max(OBSERVATIONS_IN_TRAINING / duration, 1 / (done + 1))
            counts = np.full((states, states), PRIOR_TRANSITIONS / states)
            for index, recording in enumerate(recordings):
                own, pairs = recording.states, np.ix_(recording.states, recording.states)
                evidence = trust * (recording.descriptors @ weights[:, own] + bias[own])
                likelihoods, seen = _balanced(softmax(evidence, axis=1) + TINY), counts[pairs]
                posteriors[index] = forward_backward(likelihoods, transitions[pairs], seen)
                counts[pairs] = seen
            if done >= SETTLING_ROUNDS:
                transitions = counts / counts.sum(axis=1, keepdims=True)
        return cls(weights, bias, transitions)

    def posteriors(self, descriptors: Floats, network: Floats, duration: float) -> Floats:
        """(snippets, states). `network` holds CMCS's probabilities, in the same shape."""
        evidence = OBSERVATIONS * (descriptors @ self.weights + self.bias)
        evidence += NETWORK_OBSERVATIONS * np.log(network + NETWORK_DOUBT)
        likelihoods = softmax(evidence / duration, axis=1) + TINY
        return forward_backward(likelihoods, self.transitions, None)
