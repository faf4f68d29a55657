"""Find the steps without labels: as recurring states, or as stretches of one fixed sequence."""

from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean

import numpy as np

from pipeline.segmentation.decoding.chains import LONGEST_PRICED_SKIP, ordered_chain
from pipeline.segmentation.methods.hvq.codebook import FEWEST_TO_HOLD_OUT, Codebook, refine
from pipeline.segmentation.methods.hvq.corpus import Corpus, moving_average, unit_rows
from pipeline.segmentation.methods.hvq.merging import merge
from pipeline.segmentation.methods.method import one_hot
from pipeline.segments import Floats
from pipeline.support.threads import side_by_side

TIME_STARTS = (2, 3)  # codes per step, for each start from an equal split
CLUSTER_STARTS = (2, 2, 2, 3, 3, 3)  # codes per step, for each start from k-means
FINE_ROUNDS = 8
STEP_ROUNDS = 5
CHAIN_CODES = 5  # per step
CHAIN_ROUNDS = 12
CHAIN_SKIP = 1e-3
CHAIN_HANDICAP = 1.5  # a chain has more codes, so it explains more even when it is wrong
CHANCE_RECORDINGS, MOST_COPIES = 24, 4  # on which a chain's gain by chance is measured
USUAL_CHANCE = 1 / 6  # its share of the gain, where the recordings are too few to measure it


@dataclass(frozen=True)
class Finding:
    codebook: Codebook
    chained: bool  # whether its codes are a chain, and not the steps themselves


def search(
    corpus: Corpus, steps: int, order: str, rng: np.random.Generator, threads: int = 1
) -> Finding:
    """Fit steps from several starts, keep one, and judge whether it can be trusted."""
    starts = [by_time(corpus, n * steps) for n in TIME_STARTS]
    starts += [by_cluster(corpus, n * steps, rng) for n in CLUSTER_STARTS]
    fitting = [partial(fit_candidate, corpus, start, steps) for start in starts]
    corpora = [] if order == "free" else [corpus, *_unrelated(corpus, rng.spawn(1)[0])]
    chaining = [partial(fit_chain, each, steps) for each in corpora]
    fitted = list(side_by_side([*chaining, *fitting], threads))
    chains, candidates = fitted[: len(chaining)], fitted[len(chaining) :]
    overlaps = np.array([[overlap(a.shares, b.shares) for b in candidates] for a in candidates])
    # The most typical candidate, since the likeliest tends to split a varied step in two.
    typical = candidates[overlaps.sum(axis=1).argmax()]
    agreement = float(overlaps[: len(TIME_STARTS), len(TIME_STARTS) :].mean())
    # If the outcome depends on the start, the features alone do not define the steps. So the
    # lower the agreement, the less a chain has to explain to be preferred.
    bar = CHAIN_HANDICAP * agreement * typical.log_likelihood
    if chains and _beyond_chance(*chains) > bar:
        return Finding(chains[0], chained=True)
    return Finding(typical, chained=False)


def _unrelated(corpus: Corpus, rng: np.random.Generator) -> list[Corpus]:
    """Copies whose recordings share nothing, since each has the signs of its axes drawn anew."""
    count, width = len(corpus.spans), corpus.ticks.shape[1]
    copies = min(MOST_COPIES, -(-CHANCE_RECORDINGS // count)) if count >= FEWEST_TO_HOLD_OUT else 0
    signs = rng.choice(np.array([-1, 1], np.float32), (copies, count, width))
    lengths = np.diff(corpus.bounds)
    return [Corpus(corpus.ticks * own.repeat(lengths, axis=0), corpus.bounds) for own in signs]


def _beyond_chance(chain: Codebook, *on_unrelated: Codebook) -> float:
    """What a chain gains from the order that the recordings share.

    With few recordings its many codes are learnt badly, and with more it aligns even noise.
    """
    if not on_unrelated:
        return chain.log_likelihood * (1 - USUAL_CHANCE)
    return chain.log_likelihood - fmean(each.log_likelihood for each in on_unrelated)


def fit_chain(corpus: Corpus, steps: int) -> Codebook:
    """Align all recordings to one sequence of codes, CHAIN_CODES for each step."""
    count = CHAIN_CODES * steps
    chain = ordered_chain(count, len(corpus.ticks) / len(corpus.spans), CHAIN_SKIP)
    # Without the all but impossible long skips, a tick takes linear time in the codes.
    chain = replace(chain, move=np.tril(chain.move, LONGEST_PRICED_SKIP))
    return refine(corpus, by_time(corpus, count), CHAIN_ROUNDS, chain=chain)


def by_time(corpus: Corpus, count: int) -> Floats:
    return one_hot((corpus.progress * count).astype(np.int64), count)


def by_cluster(corpus: Corpus, count: int, rng: np.random.Generator) -> Floats:
    """A few rounds of spherical k-means on smoothed ticks: only a start, so rough will do."""
    ticks = unit_rows(moving_average(corpus.ticks, 5))
    sample = ticks[::4]
    centres = sample[rng.choice(len(sample), count, replace=len(sample) < count)]
    for _ in range(5):
        centres = unit_rows(one_hot((sample @ centres.T).argmax(axis=1), count).T @ sample)
    return one_hot((ticks @ centres.T).argmax(axis=1), count)


def overlap(first: Floats, second: Floats) -> float:
    """The share of ticks on which two assignments agree once their codes are matched."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and prediction has no need

    count = first.shape[1]
    shared = one_hot(first.argmax(axis=1), count).T @ one_hot(second.argmax(axis=1), count)
    return float(shared[linear_sum_assignment(-shared)].sum() / len(first))


def fit_candidate(corpus: Corpus, start: Floats, steps: int) -> Codebook:
    """Too many codes, then merged: this escapes the poor optima of fitting the steps directly."""
    fine = refine(corpus, start, FINE_ROUNDS)
    return refine(corpus, fine.shares @ one_hot(merge(fine, steps), steps), STEP_ROUNDS)
