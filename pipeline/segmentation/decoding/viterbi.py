"""Exact decoding by dynamic programming: under a Markov chain, or along a fixed transcript."""

import math

import numpy as np
from numba import njit

from pipeline.segmentation.scores import Chain
from pipeline.segments import Floats, Ints


def best_path(log_scores: Floats, chain: Chain) -> Ints:
    """The likeliest state at each row of (rows, states) scores."""
    floors, rows, targets, odds = chain.sparse
    with np.errstate(divide="ignore"):  # a forbidden transition
        start, end, floors, odds = map(np.log, (chain.start, chain.end, floors, odds))
    return _best_path(
        np.array(log_scores, np.float64, order="C"), start, end, floors, rows, targets, odds
    )


@njit(cache=True, nogil=True)
def _best_path(
    log_scores: Floats,
    start: Floats,
    end: Floats,
    floors: Floats,
    firsts: Ints,
    targets: Ints,
    odds: Floats,
) -> Ints:
    rows, states = log_scores.shape
    came_from = np.zeros((rows, states), np.int16)
    best, following = start + log_scores[0], np.empty(states)
    for row in range(1, rows):
        jump, source = -np.inf, 0
        for state in range(states):
            if best[state] + floors[state] > jump:
                jump, source = best[state] + floors[state], state
        following[:], came_from[row] = jump, source
        for state in range(states):
            if best[state] > jump:
                for k in range(firsts[state], firsts[state + 1]):
                    if best[state] + odds[k] > following[targets[k]]:
                        following[targets[k]], came_from[row, targets[k]] = (
                            best[state] + odds[k],
                            state,
                        )
        for state in range(states):
            best[state] = following[state] + log_scores[row, state]
    path = np.empty(rows, np.int64)
    path[-1] = np.argmax(best + end)
    for row in range(rows - 1, 0, -1):
        path[row - 1] = came_from[row, path[row]]
    return path


def best_stops(log_scores: Floats, mean_lengths: Floats | None = None) -> Ints:
    """The best stop for each column of (frames, segments) scores, taken in order.

    Each segment has at least a frame. With `mean_lengths`, lengths are Poisson-distributed.
    """
    frames, segments = log_scores.shape
    lengths = np.arange(frames + 1)
    log_factorials = np.cumsum(np.log(np.maximum(lengths, 1)))
    best = np.where(lengths == 0, 0.0, -np.inf)
    starts = []
    for segment in range(segments):
        running = np.concatenate(([0.0], np.cumsum(log_scores[:, segment], dtype=np.float64)))
        prior = np.zeros(frames + 1)
        if mean_lengths is not None:
            prior = lengths * math.log(mean_lengths[segment]) - log_factorials
        best, start = _best_starts(best - running, prior, segment)
        best += running
        starts.append(start)
    stops = [frames]
    for start in reversed(starts[1:]):
        stops.append(start[stops[-1]])
    return np.array(stops[::-1])


@njit(cache=True)
def _best_starts(before: Floats, prior: Floats, earliest: int) -> tuple[Floats, Ints]:
    """For every stop, the start that maximises before[start] + prior[stop − start].

    The prior is concave, so a later stop never prefers an earlier start, and halving the range
    of stops finds them all in O(T log T).
    """
    size = len(before)
    best, starts = np.full(size, -np.inf), np.zeros(size, np.int64)
    pending = [(earliest + 1, size - 1, earliest, size - 2)]
    while pending:
        low, high, first, last = pending.pop()
        if low > high:
            continue
        stop = (low + high) // 2
        for start in range(first, min(last, stop - 1) + 1):
            value = before[start] + prior[stop - start]
            if value > best[stop]:
                best[stop], starts[stop] = value, start
        pending.append((low, stop - 1, first, starts[stop]))
        pending.append((stop + 1, high, starts[stop], last))
    return best, starts
