"""Suggest a number of steps without labels."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from pipeline.segmentation.methods.hvq.config import Hvq
from pipeline.segmentation.methods.hvq.em import Codebook, run_em
from pipeline.segmentation.methods.hvq.merging import merge
from pipeline.segmentation.methods.hvq.search import FEW_CODES, SEED_ROUNDS, by_cluster
from pipeline.segmentation.methods.hvq.time_scale import Ticks, choose_view
from pipeline.segmentation.methods.method import one_hot
from pipeline.segments import Floats
from pipeline.support.threads import side_by_side

COUNTS = range(2, 26)
STARTS, TICKS, ROUNDS = 4, 6000, 2
STEP_COST = 0.031  # the share of the fine codes' gain that a further step must add


def choose_steps(
    recordings: Sequence[Floats], pooling: int | None, threads: int = 1
) -> tuple[int, dict[int, float]]:
    """The count of highest merit, and every count's merit. Rare, short steps tend to be missed.

    Merit is the share of a fine codebook's held-out gain that is left after merging it into so
    many steps, less their cost, as the mean of a few starts.
    """
    corpus = choose_view(recordings, 0, Ticks.of(pooling), Hvq()).corpus.sample(TICKS)
    counts = [count for count in COUNTS if count <= max(2, *map(len, recordings))]

    def merged(fine: Codebook, count: int) -> float:
        steps = fine.posteriors @ one_hot(merge(corpus, fine, count), count)
        return run_em(corpus, steps, ROUNDS).gain / max(fine.gain, 1e-3) - STEP_COST * count

    def merits(start: Floats) -> list[float]:
        fine = run_em(corpus, start, SEED_ROUNDS)
        return [merged(fine, count) for count in counts]

    rng = np.random.default_rng(0)  # the seeds of a run must agree on the count
    starts = [by_cluster(corpus, FEW_CODES, rng) for _ in range(STARTS)]
    curve = np.mean(list(side_by_side([partial(merits, start) for start in starts], threads)), 0)
    return counts[curve.argmax()], dict(zip(counts, curve.tolist(), strict=True))
