"""Markov chains over states: building them, and each tick's posterior under one."""

import numpy as np
from numba import njit

from pipeline.segmentation.scores import Chain
from pipeline.segments import Floats, Ints

UNSEEN_MOVES = 0.05  # pseudo-count per recording and state, shared among its destinations
LONGEST_PRICED_SKIP = 30  # longer skips cost the same, so that their odds stay above zero


def ordered_chain(count: int, mean_ticks: float, skip: float) -> Chain:
    """Every state once and in order; each one left out multiplies the odds by `skip`."""
    advance, index = min(count / mean_ticks, 0.5), np.arange(count)
    ahead = index - index[:, None]
    move = np.where(ahead > 0, skip ** np.clip(ahead, 0, LONGEST_PRICED_SKIP), 0)
    move[ahead == 0], move[ahead == 1] = 1 - advance, advance
    start = skip ** np.minimum(index, LONGEST_PRICED_SKIP)
    return Chain(start, move, start[::-1].copy())


def free_chain(count: int, mean_ticks: float) -> Chain:
    """Any state after any other, each lasting about equally long."""
    leave = min(count / mean_ticks, 0.5)
    move = np.where(np.eye(count), 1 - leave, leave / (count - 1))
    return Chain(np.ones(count), move, np.ones(count))


def count_moves(shares: Floats, bounds: Ints) -> Floats:
    """Moves between consecutive ticks' states, leaving out the joins between recordings."""
    joins = bounds[1:-1]
    return (shares[:-1].T @ shares[1:] - shares[joins - 1].T @ shares[joins]).astype(np.float64)


def learned_chain(moves: Floats, shares: Floats, bounds: Ints, rank: Ints | None) -> Chain:
    """Smoothed frequencies. With `rank`, no move leads to a state of lower rank."""
    unseen = UNSEEN_MOVES * (len(bounds) - 1) / len(moves)
    start = shares[bounds[:-1]].sum(axis=0, dtype=np.float64) + unseen
    end = shares[bounds[1:] - 1].sum(axis=0, dtype=np.float64) + unseen
    move = moves + unseen + np.eye(len(moves))
    if rank is not None:
        move = np.where(rank[:, None] <= rank, move, 0)
    leaving = move.sum(axis=1) + end
    return Chain(start / start.sum(), move / leaving[:, None], end / leaving)


def posteriors(
    scores: Floats, bounds: Ints, chain: Chain, with_moves: bool = True
) -> tuple[Floats, Floats, float]:
    """Each tick's probability of each state, the expected moves (or 0), and the log-likelihood."""
    best = scores.max(axis=1, keepdims=True)
    # Bounding one tick's evidence keeps the scaled recursion clear of underflow.
    evidence = np.exp(np.maximum(scores - best, -50), order="C")
    spans = _filled_spans(chain.move), _filled_spans(chain.move.T)
    shares, moves, log_likelihood = _forward_backward(
        evidence, bounds, chain.start, chain.move, chain.end, *spans, with_moves
    )
    return shares, moves, log_likelihood + float(best.sum(dtype=np.float64))


def _filled_spans(table: Floats) -> Ints:
    """Where each row's entries above zero start and stop. Unsigned, so that loops vectorise."""
    filled = table > 0
    stops = len(table) - filled[:, ::-1].argmax(axis=1)
    return np.column_stack([filled.argmax(axis=1), stops]).astype(np.uint64)


@njit(cache=True, fastmath=True, nogil=True)
def _forward_backward(
    evidence: Floats,
    bounds: Ints,
    start: Floats,
    move: Floats,
    end: Floats,
    targets: Ints,
    sources: Ints,
    with_moves: bool,
) -> tuple[Floats, Floats, float]:
    count = len(start)
    shares, moves = np.zeros(evidence.shape, np.float32), np.zeros((count, count))
    arrivals = move.T.copy()
    log_likelihood = 0.0
    for recording in range(len(bounds) - 1):
        first, length = bounds[recording], bounds[recording + 1] - bounds[recording]
        forward, onward = np.zeros((length, count)), np.zeros((length, count))
        norms = np.zeros(length)
        forward[0] = start
        for t in range(length):
            for j in range(count):
                forward[t, j] *= evidence[first + t, j]
                norms[t] += forward[t, j]
            for i in range(count):
                forward[t, i] /= norms[t]
                mass = forward[t, i]
                if t + 1 < length and mass > 1e-100:
                    for j in range(targets[i, 0], targets[i, 1]):
                        forward[t + 1, j] += mass * move[i, j]
        finish = np.sum(forward[-1] * end)
        log_likelihood += np.log(norms).sum() + np.log(finish)
        backward = end / finish
        for t in range(length - 1, -1, -1):
            for j in range(count):
                # Dropping negligible terms avoids denormal numbers, which are very slow.
                if forward[t, j] * backward[j] > 1e-12:
                    shares[first + t, j] = forward[t, j] * backward[j]
                    onward[t, j] = backward[j] * evidence[first + t, j] / norms[t]
            backward[:] = 0
            for j in range(count):
                mass = onward[t, j]
                if mass > 0:
                    for i in range(sources[j, 0], sources[j, 1]):
                        backward[i] += mass * arrivals[j, i]
        if with_moves and length > 1:
            moves += forward[:-1].T @ onward[1:]
    return shares, moves * move, log_likelihood
