"""Find steps that come once and in one order: align the recordings, and cut the alignment."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pipeline.segmentation.decoding.chains import ordered_chain
from pipeline.segmentation.methods.hvq.corpus import Corpus, by_time
from pipeline.segmentation.methods.hvq.em import Codebook, explained_share, run_em
from pipeline.segmentation.methods.hvq.view import View
from pipeline.segments import Floats, Ints

PHASES_A_STEP, MOST_PHASES = 6, 400
ROUNDS = 6
SKIP, LONGEST_SKIP = 1e-3, 8
CLOCK = 2.0  # a tick pays this times the square of its distance from its phase's usual time
CLOCK_ALONE = 60.0  # the same, where the features show nothing
EVENNESS = 0.8  # the pull towards steps of equal length, in shares of the variance


def phase_count(sizes: Sequence[int]) -> int:
    return max(sizes[0], min(PHASES_A_STEP * sizes[-1], MOST_PHASES))


def clock_prior(progress: Floats, usual_progress: Floats, weight: float) -> Floats:
    """(ticks, codes) log-probabilities that favour the codes whose usual time it is."""
    distance = progress.astype(np.float32)[:, None] - usual_progress.astype(np.float32)
    return np.float32(-weight) * distance * distance


def align(corpus: Corpus, phases: int, clock: float = CLOCK) -> Codebook:
    """One sequence of phases that every recording passes through, at its own pace."""
    chain = ordered_chain(phases, corpus.mean_length, SKIP)
    # Without the all but impossible long skips, a tick takes linear time in the phases.
    chain = replace(chain, transitions=np.tril(chain.transitions, LONGEST_SKIP))
    prior = clock_prior(corpus.progress, (np.arange(phases) + 0.5) / phases, clock)
    return run_em(corpus, by_time(corpus, phases), ROUNDS, chain=chain, log_prior=prior)


def unrelated(corpus: Corpus, rng: np.random.Generator) -> Corpus:
    """A copy whose recordings share nothing, since each has the signs of its axes drawn anew."""
    signs = rng.choice(np.array([-1, 1], np.float32), (len(corpus.spans), corpus.ticks.shape[1]))
    return Corpus(corpus.ticks * signs.repeat(np.diff(corpus.bounds), axis=0), corpus.bounds)


def cut_levels(view: View, corpus: Corpus, posteriors: Floats, sizes: Sequence[int]) -> Ints:
    """(phases, levels): each phase's code at every level, from the finest.

    Cuts fall where the phases differ most. The less the phases explain, the more that is chance,
    and the more the codes are kept equally long.
    """
    evenness = EVENNESS * (1 - min(explained_share(corpus, posteriors), 0.95)) ** 3
    count = posteriors.shape[1]
    sums = np.cumsum(np.vstack([0 * corpus.ticks[0], posteriors.T @ corpus.ticks]), axis=0)
    ticks = np.cumsum([0, *(posteriors.sum(axis=0, dtype=np.float64) + 1e-6)])
    start, stop = np.triu_indices(count + 1, 1)
    products = sums.astype(np.float64) @ sums.T
    explained = products[start, start] + products[stop, stop] - 2 * products[start, stop]
    explained *= view.signal / (ticks[stop] - ticks[start]) / (np.sum(corpus.ticks**2) + 1e-9)
    levels: list[Ints] = [np.zeros(count, np.int64)]
    for size in reversed(sizes):
        unevenness = np.log((stop - start) * size / count) ** 2 / size
        gains = np.full((count + 1, count + 1), -np.inf)  # of the run from a row to a column
        one_parent = levels[0][start] == levels[0][stop - 1]
        gains[start, stop] = np.where(one_parent, explained - evenness * unevenness, -np.inf)
        levels.insert(0, _best_runs(gains, size))
    return np.column_stack(levels[:-1])


def _best_runs(gains: Floats, runs: int) -> Ints:
    best, starts = gains[0], []
    for _ in range(runs - 1):
        options = best[:, None] + gains
        best = options.max(axis=0)
        starts.append(options.argmax(axis=0))
    cuts = [len(gains) - 1]
    for before in reversed(starts):
        cuts.append(before[cuts[-1]])
    return np.searchsorted(cuts[::-1], np.arange(len(gains) - 1), "right")
