"""Markov chains over states, and the forward-backward algorithm on them."""

from typing import NamedTuple

import numpy as np
from numba import njit

from pipeline.segmentation.scores import Chain
from pipeline.segments import Floats, Ints

UNSEEN_TRANSITIONS = 0.05  # pseudo-count per recording and state, shared among its destinations
LONGEST_PRICED_SKIP = 30  # longer skips cost the same, so that their odds stay above zero
FEWEST_SEEN = 0.25  # a smaller expected count is taken for none, which keeps the chain sparse
# A state is in the beam if it is so many times likelier than a jump, or has this share of the odds.
BEAM, BEAM_SHARE = 5.0, 0.01
COUNTED = 0.003  # moves from or to a state with a lower posterior are not counted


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


def forward_backward(scores: Floats, bounds: Ints, chain: Chain, beam: float = BEAM) -> Inference:
    """From (ticks, states) log-likelihoods of recordings end to end. Exact if `beam` is 0."""
    evidence = np.empty(scores.shape, np.float32)
    removed = _less_the_best(np.require(scores, np.float32, ["C", "W"]), evidence)
    np.exp(evidence, out=evidence)
    stays = np.diagonal(chain.transitions) - chain.sparse.floors
    counts, log_likelihood = _forward_backward(
        evidence, bounds, chain.start, chain.end, stays, *chain.sparse, beam
    )
    return Inference(evidence, counts * chain.transitions, log_likelihood + removed)


@njit(cache=True, fastmath=True, nogil=True)
def _less_the_best(scores: Floats, out: Floats) -> float:
    """Bounding one tick's evidence keeps the scaled recursion clear of underflow."""
    total = 0.0
    for t in range(len(scores)):
        best = scores[t, 0]
        for j in range(scores.shape[1]):
            best = max(best, scores[t, j])
        for j in range(scores.shape[1]):
            out[t, j] = max(scores[t, j] - best, np.float32(-50))
        total += best
    return total


@njit(cache=True, fastmath=True, nogil=True, error_model="numpy")
def _forward_backward(
    evidence: Floats,
    bounds: Ints,
    start: Floats,
    end: Floats,
    stays: Floats,
    floors: Floats,
    rows: Ints,
    targets: Ints,
    odds: Floats,
    beam: float,
) -> tuple[Floats, float]:
    """Replaces the evidence by the posteriors. The counts still lack the transitions' factor.

    Every state may stay, or jump anywhere at its floor's odds; these loops are vectorised. Only
    the few states in the beam also move to their usual successors.
    """
    states, longest = len(start), np.max(np.diff(bounds))
    counts, stayed, log_likelihood = np.zeros((states, states)), np.zeros(states), 0.0
    forward, inverses = np.empty((longest, states)), np.empty(longest)
    beams, widths = np.empty((longest, states), np.uint16), np.empty(longest, np.int64)
    ahead, behind, likely = np.empty(states), np.empty(states), np.empty(states, np.uint16)
    for recording in range(len(bounds) - 1):
        first, length = bounds[recording], bounds[recording + 1] - bounds[recording]
        ahead[:] = start
        for t in range(length):
            norm, jump = 0.0, 0.0
            for i in range(states):
                ahead[i] *= evidence[first + t, i]
                norm += ahead[i]
                jump += ahead[i] * floors[i]
            inverse = 1 / norm
            inverses[t], jump, width = inverse, jump * inverse, 0
            for i in range(states):
                mass = ahead[i] * inverse
                mass = mass if mass > 1e-100 else 0.0  # denormal numbers are very slow
                forward[t, i], ahead[i] = mass, jump + mass * stays[i]
            least = min(beam * jump, BEAM_SHARE) + 1e-30
            for i in range(states):
                beams[t, np.uint64(width)] = i
                width += forward[t, i] > least
            widths[t] = width
            for n in range(width):
                i = beams[t, n]
                for k in range(rows[i], rows[i + 1]):
                    ahead[targets[k]] += forward[t, i] * (odds[k] - floors[i]) * (targets[k] != i)
        finish = np.sum(forward[length - 1] * end)
        log_likelihood += np.log(finish) - np.log(inverses[:length]).sum()

        behind[:] = end / finish
        for t in range(length - 1, -1, -1):
            anywhere, inverse, found = 0.0, inverses[t], 0
            for j in range(states):
                posterior = forward[t, j] * behind[j]
                kept = posterior > 1e-10
                ahead[j] = behind[j] * evidence[first + t, j] * inverse if kept else 0.0
                evidence[first + t, j] = posterior if kept else 0.0
                anywhere += ahead[j]
            if t == 0:
                break
            for i in range(states):
                behind[i] = floors[i] * anywhere + stays[i] * ahead[i]
                stayed[i] += forward[t - 1, i] * ahead[i]
            for j in range(states):
                likely[np.uint64(found)] = j
                found += evidence[first + t, j] > COUNTED
            for n in range(widths[t - 1]):
                i = beams[t - 1, n]
                mass, total = forward[t - 1, i], behind[i]
                for k in range(rows[i], rows[i + 1]):
                    total += (odds[k] - floors[i]) * ahead[targets[k]] * (targets[k] != i)
                behind[i] = total
                for m in range(found if mass * total > COUNTED else 0):
                    counts[i, likely[m]] += mass * ahead[likely[m]]
    for i in range(states):
        counts[i, i] = stayed[i]
    return counts, log_likelihood
