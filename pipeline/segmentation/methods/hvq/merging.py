"""Merge the codes of a codebook into fewer."""

import numpy as np

from pipeline.segmentation.methods.hvq.codebook import Codebook
from pipeline.segments import Floats, Ints

MERGE_MOVE_WEIGHT = 0.8
EVEN_CUT_WEIGHT = 2.0  # the pull towards equal numbers of codes in a chain's steps


def merge(codebook: Codebook, count: int) -> Ints:
    """A parent for each code, by repeatedly joining the pair that costs the least likelihood."""
    centres, moves = codebook.centres.astype(np.float64), codebook.moves.copy()
    sizes = codebook.shares.sum(axis=0, dtype=np.float64) + 1e-6
    parents = np.arange(len(sizes))
    distances = np.stack([((centre - centres) ** 2).sum(axis=1) for centre in centres])
    # Kept up to date, since computing them afresh for each merge would take n⁴ operations.
    pooled = np.stack([_pooling_gains(moves, code) for code in range(len(moves))])
    while len(sizes) > count:
        cost = 0.5 * distances * np.outer(sizes, sizes) / np.add.outer(sizes, sizes)
        # Codes that keep handing over to each other are parts of one step, even if they differ.
        cost -= MERGE_MOVE_WEIGHT * _move_gain(moves, pooled)
        np.fill_diagonal(cost, np.inf)
        kept, gone = sorted(np.unravel_index(cost.argmin(), cost.shape))
        centres[kept] = np.average(centres[[kept, gone]], axis=0, weights=sizes[[kept, gone]])
        sizes[kept] += sizes[gone]
        for table in (moves, moves.T):
            first, second = table[:, kept], table[:, gone]
            pooled += _pairs(first + second) - _pairs(first) - _pairs(second)
        moves[kept] += moves[gone]
        moves[:, kept] += moves[:, gone]
        centres, sizes = np.delete(centres, gone, axis=0), np.delete(sizes, gone)
        moves, pooled, distances = (
            np.delete(np.delete(table, gone, axis=0), gone, axis=1)
            for table in (moves, pooled, distances)
        )
        distances[kept] = distances[:, kept] = ((centres[kept] - centres) ** 2).sum(axis=1)
        pooled[kept] = pooled[:, kept] = _pooling_gains(moves, int(kept))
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


def _joined(*counts: Floats) -> Floats:
    """What these counts gain in log-likelihood by being counted as one."""
    total = sum(counts)
    return total * np.log(total + 1e-12) - sum(c * np.log(c + 1e-12) for c in counts)


def _pairs(counts: Floats) -> Floats:
    return _joined(counts[:, None], counts)


def _pooling_gains(moves: Floats, code: int) -> Floats:
    """The gain from joining this code's row and column of moves with each other code's."""
    return _joined(moves[code], moves).sum(axis=1) + _joined(moves[:, code], moves.T).sum(axis=1)


def _move_gain(moves: Floats, pooled: Floats) -> Floats:
    """For each pair of codes, the change in the moves' log-likelihood if they became one."""
    stays = np.diag(moves)
    within = _joined(stays[:, None], stays, moves, moves.T) - _pairs(moves.sum(axis=1))
    # Moves to or from third codes are all of `pooled` but the pair's own.
    own = _joined(stays[:, None], moves) + _joined(stays[:, None], moves.T)
    return within + pooled - own - own.T
