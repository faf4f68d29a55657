"""The best way through a row of phases, with detours and leaps: a profile hidden Markov model."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from pipeline.segments import Floats, Ints

# Prices, in units of what a tick usually gains from its own phase.
STAY, SKIP = 0.15, 0.4  # for another tick in a phase, and for passing over one phase
DETOUR, LEAP, LEAP_A_PHASE = 5.0, 4.0, 0.05


@njit(cache=True, nogil=True)
def best_way(scores: Floats, away: float) -> tuple[Ints, NDArray[np.bool_]]:
    """From (ticks, phases) scores, and the score of a tick on a detour.

    For each tick: how many phases have been entered or passed, and whether it is on a detour.
    """
    ticks, phases = scores.shape
    # State p has entered p phases. State `width + p` has too, and is on a detour.
    width = phases + 1
    best, following = np.full(2 * width, -np.inf), np.full(2 * width, -np.inf)
    best[0] = 0
    came_from = np.zeros((ticks, 2 * width), np.int16)
    for tick in range(ticks):
        leap, leap_from = -np.inf, 0
        for p in range(width):
            leaves = best[p] - DETOUR > best[width + p]
            following[width + p] = max(best[p] - DETOUR, best[width + p]) + away
            came_from[tick, width + p] = p if leaves else width + p
            if p == 0:
                following[0] = -np.inf
                continue
            before = p - 1 if best[p - 1] >= best[width + p - 1] else width + p - 1
            leap -= LEAP_A_PHASE
            if best[before] - LEAP > leap:
                leap, leap_from = best[before] - LEAP, before
            value, source = best[before], before
            if best[p] - STAY > value:
                value, source = best[p] - STAY, p
            if best[width + p] > value:
                value, source = best[width + p], width + p
            if p > 1 and best[p - 2] - SKIP > value:
                value, source = best[p - 2] - SKIP, p - 2
            if leap > value:
                value, source = leap, leap_from
            following[p], came_from[tick, p] = value + scores[tick, p - 1], source
        best, following = following, best
    for state in range(2 * width):
        left = phases - state % width
        best[state] -= min(SKIP * left, LEAP + LEAP_A_PHASE * left)
    states = np.full(ticks, np.argmax(best))
    for tick in range(ticks - 1, 0, -1):
        states[tick - 1] = came_from[tick, states[tick]]
    return states % width, states >= width
