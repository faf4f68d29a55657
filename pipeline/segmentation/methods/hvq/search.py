"""Find steps that may come in any order: fit many codes, and merge them level by level."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from pipeline.segmentation.methods.hvq.alignment import align
from pipeline.segmentation.methods.hvq.config import Hvq
from pipeline.segmentation.methods.hvq.corpus import Corpus, by_time, unit_rows
from pipeline.segmentation.methods.hvq.em import Codebook, run_em
from pipeline.segmentation.methods.hvq.merging import merge
from pipeline.segmentation.methods.hvq.view import View
from pipeline.segmentation.methods.method import Settings, one_hot
from pipeline.segments import Floats
from pipeline.support.threads import side_by_side

TIME_STARTS = 2  # their results are compared with those of the other starts
SEED_ROUNDS, MERGED_ROUNDS = 7, 4
SEEDS_A_CODE, FEW_CODES = 3, 32  # a small finest codebook is itself merged from a larger one

Start = Callable[[], Floats]  # makes the posteriors from which a fit begins


@dataclass(frozen=True)
class Candidate:
    fine: Codebook
    steps: Codebook


@dataclass(frozen=True)
class Search:
    best: Candidate
    steps: list[Codebook]  # that each start led to
    agreement: float  # the share of ticks on which starts of different kinds agree


def search(view: View, settings: Settings[Hvq]) -> Search:
    """Fit from several starts, and keep the most typical result.

    The likeliest would be worse: it tends to split a long step in two.
    """
    corpus, sizes, rng = view.sample, settings.sizes, np.random.default_rng(settings.seed)
    seeds = max(sizes[0], min(SEEDS_A_CODE * sizes[0], FEW_CODES)) if len(sizes) > 1 else sizes[0]
    # Only whole recordings have a usual course from which to start.
    counts = [max(sizes[0], seeds - n * seeds // 4) for n in range(TIME_STARTS) if view.whole]
    starts: list[Start] = [partial(by_time, corpus, count) for count in counts]
    if starts and seeds > FEW_CODES:  # recordings drift apart by more than so short a part lasts
        starts[-1] = lambda: align(corpus, seeds).posteriors
    generators = rng.spawn(settings.options.starts - len(starts))
    starts += [partial(by_cluster, corpus, seeds, generator) for generator in generators]

    def fit(start: Start) -> Candidate:
        # The steps of fragments differ from file to file without being variants of one another.
        return fit_candidate(corpus, start(), sizes, variants=view.kind != "fragment")

    candidates = list(side_by_side([partial(fit, start) for start in starts], settings.threads))
    by_step = overlaps([each.steps for each in candidates])
    by_code = overlaps([each.fine for each in candidates])
    return Search(
        candidates[(by_step + by_code).sum(axis=1).argmax()],
        [each.steps for each in candidates],
        float(by_step[:TIME_STARTS, TIME_STARTS:].mean()),
    )


def fit_candidate(corpus: Corpus, start: Floats, sizes: Sequence[int], variants: bool) -> Candidate:
    levels = [run_em(corpus, start, SEED_ROUNDS)]
    for size in (sizes[0], sizes[-1]):
        finer = levels[-1]
        if size < len(finer.transition_counts):
            joining = one_hot(merge(corpus, finer, size, variants), size)
            finer = run_em(corpus, finer.posteriors @ joining, MERGED_ROUNDS)
        levels.append(finer)
    return Candidate(*levels[1:])


def by_cluster(corpus: Corpus, count: int, rng: np.random.Generator) -> Floats:
    """A few rounds of spherical k-means on smoothed ticks: only a start, so rough will do."""
    ticks = corpus.directions
    sample = np.ascontiguousarray(ticks[::4])
    centres = sample[rng.choice(len(sample), count, replace=len(sample) < count)]
    for _ in range(5):
        centres = unit_rows(one_hot((sample @ centres.T).argmax(axis=1), count).T @ sample)
    return one_hot((ticks @ centres.T).argmax(axis=1), count)


def overlaps(codebooks: Sequence[Codebook]) -> Floats:
    """For each pair, the share of ticks on which they agree once their codes are matched."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and prediction has no need

    codes, count = [each.codes for each in codebooks], len(codebooks[0].transition_counts)
    overlaps = np.eye(len(codes))
    for a, b in zip(*np.triu_indices(len(codes), 1), strict=True):
        shared = np.bincount(codes[a] * count + codes[b], minlength=count**2).reshape(count, count)
        overlaps[a, b] = overlaps[b, a] = (
            shared[linear_sum_assignment(-shared)].sum() / shared.sum()
        )
    return overlaps
