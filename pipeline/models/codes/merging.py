"""Merge the codes of a codebook into fewer."""

import numpy as np

from pipeline.models.codes.codebook import Codebook
from pipeline.segments import Floats, Ints

MERGE_MOVE_WEIGHT = 0.8
EVEN_CUT_WEIGHT = 2.0  # the pull towards equal numbers of codes in a chain's steps


def merge(codebook: Codebook, count: int) -> Ints:
    """A parent for each code, by repeatedly joining the pair that costs the least likelihood."""
    centres, moves = codebook.centres.astype(np.float64), codebook.moves.copy()
    sizes = codebook.shares.sum(axis=0, dtype=np.float64) + 1e-6
    parents = np.arange(len(sizes))
    while len(sizes) > count:
        distances = ((centres[:, None] - centres) ** 2).sum(axis=2)
        cost = 0.5 * distances * np.outer(sizes, sizes) / np.add.outer(sizes, sizes)
        # Codes that keep handing over to each other are parts of one step, even if they differ.
        cost -= MERGE_MOVE_WEIGHT * _move_gain(moves)
        np.fill_diagonal(cost, np.inf)
        kept, gone = sorted(np.unravel_index(cost.argmin(), cost.shape))
        centres[kept] = np.average(centres[[kept, gone]], axis=0, weights=sizes[[kept, gone]])
        sizes[kept] += sizes[gone]
        moves[kept] += moves[gone]
        moves[:, kept] += moves[:, gone]
        centres, sizes = np.delete(centres, gone, axis=0), np.delete(sizes, gone)
        moves = np.delete(np.delete(moves, gone, axis=0), gone, axis=1)
        parents[parents == gone] = kept
        parents[parents > gone] -= 1
    return parents


def cut_chain(chain: Codebook, steps: int) -> Ints:
    """A step for each code of a chain: consecutive runs of codes that are most alike."""
    sizes, centres = chain.shares.sum(axis=0, dtype=np.float64) + 1e-6, chain.centres
    count = len(sizes)
    sums = np.cumsum(np.vstack([0 * centres[0], centres * sizes[:, None]]), axis=0)
    ticks, (start, stop) = np.cumsum([0, *sizes]), np.triu_indices(count + 1, 1)
    explained = ((sums[stop] - sums[start]) ** 2).sum(axis=1) / (ticks[stop] - ticks[start])
    unevenness = np.log((stop - start) * steps / count) ** 2 / steps
    gains = np.full((count + 1, count + 1), -np.inf)  # of the run from a row to a column
    total = sizes @ (centres**2).sum(axis=1) + 1e-9
    gains[start, stop] = explained / total - EVEN_CUT_WEIGHT * unevenness
    best, starts = gains[0], []
    for _ in range(steps - 1):
        options = best[:, None] + gains
        best = options.max(axis=0)
        starts.append(options.argmax(axis=0))
    cuts = [count]
    for before in reversed(starts):
        cuts.append(before[cuts[-1]])
    return np.searchsorted(cuts[::-1], np.arange(count), "right")


def _move_gain(moves: Floats) -> Floats:
    """For each pair of codes, the change in the moves' log-likelihood if they became one."""

    def joined(*counts: Floats) -> Floats:
        total = sum(counts)
        return total * np.log(total + 1e-12) - sum(c * np.log(c + 1e-12) for c in counts)

    stays, leaving = np.diag(moves), moves.sum(axis=1)
    gain = joined(stays[:, None], stays, moves, moves.T) - joined(leaving[:, None], leaving)
    for table in (moves, moves.T):
        # Moves to or from third codes: all columns but the pair's own two.
        gain += joined(table[:, None], table).sum(axis=2)
        gain -= joined(stays[:, None], table.T) + joined(table, stays)
    return gain
