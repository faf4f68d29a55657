"""Suggest a number of steps without labels."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from pipeline.segmentation.methods.hvq.corpus import Corpus, spread_sample
from pipeline.segmentation.methods.hvq.front_end import fit_front_end
from pipeline.segmentation.methods.hvq.search import by_cluster, by_time, fit_candidate
from pipeline.segmentation.scores import frames_per_tick
from pipeline.segments import Floats
from pipeline.support.threads import side_by_side

COUNTS = (*range(2, 13), 14, 16, 18, 20, 24)
SAMPLE_RECORDINGS = 24
STEP_COST = 0.05  # a further step must raise the gain by about this share


def choose_steps(
    sequences: Sequence[Floats], pooling: int | None, threads: int = 1
) -> tuple[int, dict[int, float]]:
    """The count of highest merit, and every count's merit. Rare, short steps tend to be missed.

    Merit is the held-out log-likelihood that the steps gain per tick, less their cost.
    """
    rng = np.random.default_rng(0)  # the seeds of a run must agree on the count
    sample = [sequences[i] for i in spread_sample(len(sequences), SAMPLE_RECORDINGS)]
    front_end = fit_front_end(sample, pooling or frames_per_tick(sequences))
    corpus = Corpus.join([front_end(features) for features in sample])

    def merits(counts: list[int]) -> dict[int, float]:
        fits = [
            partial(fit_candidate, corpus, start, steps)
            for steps in counts
            for start in (by_time(corpus, 2 * steps), by_cluster(corpus, 2 * steps, rng))
        ]
        gains = np.reshape([fit.log_likelihood for fit in side_by_side(fits, threads)], (-1, 2))
        return {
            steps: float(max(*pair, 0) / len(corpus.ticks) * np.exp(-STEP_COST * steps))
            for steps, pair in zip(counts, gains, strict=True)
        }

    most = max(2, *map(len, sample))
    curve = merits([steps for steps in COUNTS if steps <= most])
    best = max(curve, key=curve.__getitem__)
    curve |= merits([n for n in (best - 1, best + 1) if 2 <= n <= most and n not in curve])
    curve = dict(sorted(curve.items()))
    return max(curve, key=curve.__getitem__), curve
