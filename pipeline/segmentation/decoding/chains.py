"""Markov chains over states, and the forward-backward algorithm on them."""

from typing import NamedTuple

import numpy as np
from numba import njit

from pipeline.segmentation.scores import Chain
from pipeline.segments import Floats, Ints

UNSEEN_TRANSITIONS = 0.05  # pseudo-count per recording and state, shared among its destinations
LONGEST_PRICED_SKIP = 30  # longer skips cost the same, so that their odds stay above zero
FEWEST_SEEN = 0.25  # a smaller expected count is taken for none, which keeps the chain sparse
BEAM = 0.1  # a negligible state is dropped if it is this much less likely than a jump to it


class Inference(NamedTuple):
    posteriors: Floats  # (ticks, states)
    transition_counts: Floats  # (from, to), expected
    log_likelihood: float


def ordered_chain(count: int, mean_ticks: float, skip: float) -> Chain:
    """Every state once and in order; each one left out multiplies the odds by `skip`."""
    advance, index = min(count / mean_ticks, 0.5), np.arange(count)
    ahead = index - index[:, None]
    transitions = np.where(ahead > 0, skip ** np.clip(ahead, 0, LONGEST_PRICED_SKIP), 0)
    transitions[ahead == 0], transitions[ahead == 1] = 1 - advance, advance
    start = skip ** np.minimum(index, LONGEST_PRICED_SKIP)
    return Chain(start, transitions, start[::-1].copy())


def free_chain(count: int, mean_ticks: float) -> Chain:
    """Any state after any other, each lasting about equally long."""
    leave = min(count / mean_ticks, 0.5)
    transitions = np.where(np.eye(count), 1 - leave, leave / (count - 1))
    return Chain(np.ones(count), transitions, np.ones(count))


def count_transitions(posteriors: Floats, bounds: Ints) -> Floats:
    """(from, to) between consecutive ticks, leaving out the joins between recordings."""
    joins = bounds[1:-1]
    counts = posteriors[:-1].T @ posteriors[1:] - posteriors[joins - 1].T @ posteriors[joins]
    return np.maximum(counts, 0, dtype=np.float64)


def learned_chain(
    counts: Floats, posteriors: Floats, bounds: Ints, rank: Ints | None = None
) -> Chain:
    """Smoothed frequencies. With `rank`, no transition leads to a state of lower rank."""
    unseen = UNSEEN_TRANSITIONS * (len(bounds) - 1) / len(counts)
    start = posteriors[bounds[:-1]].sum(axis=0, dtype=np.float64) + unseen
    end = posteriors[bounds[1:] - 1].sum(axis=0, dtype=np.float64) + unseen
    counts = np.where(counts > FEWEST_SEEN, counts, 0) + unseen + np.eye(len(counts))
    if rank is not None:
        counts = np.where(rank[:, None] <= rank, counts, 0)
    leaving = counts.sum(axis=1) + end
    return Chain(start / start.sum(), counts / leaving[:, None], end / leaving)


def forward_backward(scores: Floats, bounds: Ints, chain: Chain) -> Inference:
    """From (ticks, states) log-likelihoods of recordings that lie end to end."""
    evidence = np.array(scores, np.float32, order="C")
    removed = _remove_best(evidence)
    np.exp(evidence, out=evidence)
    counts, log_likelihood = _forward_backward(
        evidence, bounds, chain.start, chain.end, *chain.sparse
    )
    return Inference(evidence, counts * chain.transitions, log_likelihood + removed)


@njit(cache=True, fastmath=True, nogil=True)
def _remove_best(scores: Floats) -> float:
    """In place. Bounding one tick's evidence keeps the scaled recursion clear of underflow."""
    total = 0.0
    for t in range(len(scores)):
        best = scores[t, 0]
        for j in range(scores.shape[1]):
            best = max(best, scores[t, j])
        for j in range(scores.shape[1]):
            scores[t, j] = max(scores[t, j] - best, np.float32(-50))
        total += best
    return total


@njit(cache=True, fastmath=True, nogil=True, error_model="numpy")
def _forward_backward(
    evidence: Floats,
    bounds: Ints,
    start: Floats,
    end: Floats,
    floors: Floats,
    rows: Ints,
    targets: Ints,
    odds: Floats,
) -> tuple[Floats, float]:
    """Replaces the evidence by the posteriors. The counts still lack the transitions' factor."""
    states = len(start)
    counts, log_likelihood = np.zeros((states, states)), 0.0
    onward, likely = np.zeros(states), np.zeros(states, np.uint32)
    for recording in range(len(bounds) - 1):
        first, length = bounds[recording], bounds[recording + 1] - bounds[recording]
        forward, norms = np.empty((length, states)), np.empty(length)
        forward[0] = start
        for t in range(length):
            norm, jump = 0.0, 0.0
            for i in range(states):
                forward[t, i] *= evidence[first + t, i]
                norm += forward[t, i]
                jump += forward[t, i] * floors[i]
            norms[t], least, inverse = norm, min(BEAM * jump, 1e-6 * norm) + 1e-100 * norm, 1 / norm
            for i in range(states):
                forward[t, i] = forward[t, i] * inverse if forward[t, i] > least else 0.0
            if t + 1 < length:
                for j in range(states):
                    forward[t + 1, j] = jump * inverse
                for i in range(states):
                    mass = forward[t, i]
                    if mass > 0:
                        for k in range(rows[i], rows[i + 1]):
                            forward[t + 1, targets[k]] += mass * (odds[k] - floors[i])
        finish = np.sum(forward[-1] * end)
        log_likelihood += np.log(norms).sum() + np.log(finish)
        backward = end / finish
        for t in range(length - 1, -1, -1):
            anywhere, found, inverse = 0.0, 0, 1 / norms[t]
            for j in range(states):
                # Dropping negligible terms avoids denormal numbers, which are very slow.
                posterior = forward[t, j] * backward[j]
                kept = posterior > 1e-10
                onward[j] = backward[j] * evidence[first + t, j] * inverse if kept else 0.0
                evidence[first + t, j] = posterior if kept else 0.0
                anywhere += onward[j]
            for j in range(states):
                likely[found] = j
                found += evidence[first + t, j] > 1e-4
            for i in range(states if t else 0):
                mass, total = forward[t - 1, i], 0.0
                if mass > 0:
                    total = floors[i] * anywhere
                    for k in range(rows[i], rows[i + 1]):
                        total += (odds[k] - floors[i]) * onward[targets[k]]
                    for n in range(found if mass * total > 1e-4 else 0):
                        counts[i, likely[n]] += mass * onward[likely[n]]
                backward[i] = total
    return counts, log_likelihood
