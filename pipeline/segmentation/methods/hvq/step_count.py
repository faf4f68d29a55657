"""Suggest a number of steps without labels."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from pipeline.segmentation.methods.hvq.config import Hvq
from pipeline.segmentation.methods.hvq.em import Codebook, run_em
from pipeline.segmentation.methods.hvq.merging import merge
from pipeline.segmentation.methods.hvq.search import SEED_ROUNDS, by_cluster, overlaps
from pipeline.segmentation.methods.hvq.time_scale import Ticks, choose_view
from pipeline.segmentation.methods.method import one_hot
from pipeline.segments import Floats
from pipeline.support.threads import side_by_side

COUNTS = range(2, 26)
CODES, STARTS, TICKS, ROUNDS = 40, 4, 6000, 2
STEP_COST = 0.038  # the share of the highest gain that a further step must add
STABILITY = 0.15  # the merit of a count at which all starts find the same steps


def choose_steps(
    recordings: Sequence[Floats], pooling: int | None, threads: int = 1
) -> tuple[int, dict[int, float]]:
    """The count of highest merit, and every count's merit. Rare, short steps tend to be missed.

    A fine codebook is merged into each number of steps, from a few starts. Merit is the share of
    the held-out gain that is left, less the steps' cost, plus how well the starts agree.
    """
    corpus = choose_view(recordings, 0, Ticks.of(pooling), Hvq()).corpus.sample(TICKS)
    counts = [count for count in COUNTS if count <= max(2, *map(len, recordings))]

    def merged(start: Floats) -> list[Codebook]:
        fine = run_em(corpus, start, SEED_ROUNDS)
        parents = (one_hot(merge(corpus, fine, count), count) for count in counts)
        return [run_em(corpus, fine.posteriors @ each, ROUNDS) for each in parents]

    rng = np.random.default_rng(0)  # the seeds of a run must agree on the count
    fitting = [partial(merged, by_cluster(corpus, CODES, rng)) for _ in range(STARTS)]
    fits = list(side_by_side(fitting, threads))
    gains = np.array([[codebook.gain for codebook in by_count] for by_count in fits])
    shares = np.median(gains / gains.max(axis=1, keepdims=True).clip(min=1e-3), axis=0)
    pairs = np.triu_indices(STARTS, 1)
    agreement = np.array([overlaps(by_start)[pairs].mean() for by_start in zip(*fits, strict=True)])
    curve = shares - STEP_COST * np.array(counts) + STABILITY * agreement
    return counts[curve.argmax()], dict(zip(counts, curve.tolist(), strict=True))
