"""Suggest a number of steps without labels."""

from collections.abc import Sequence

import numpy as np

from pipeline.models.codes.corpus import Corpus, spread_sample
from pipeline.models.codes.front_end import fit_front_end
from pipeline.models.codes.search import by_cluster, by_time, fit_candidate
from pipeline.scores import frames_per_tick
from pipeline.segments import Floats

COUNTS = (*range(2, 13), 14, 16, 18, 20, 24)
SAMPLE_RECORDINGS = 24
STEP_COST = 0.05  # a further step must raise the gain by about this share


def choose_steps(sequences: Sequence[Floats], pooling: int | None) -> tuple[int, dict[int, float]]:
    """The count of highest merit, and every count's merit. Rare, short steps tend to be missed.

    Merit is the held-out log-likelihood that the steps gain per tick, less their cost.
    """
    rng = np.random.default_rng(0)  # the seeds of a run must agree on the count
    sample = [sequences[i] for i in spread_sample(len(sequences), SAMPLE_RECORDINGS)]
    front_end = fit_front_end(sample, pooling or frames_per_tick(sequences))
    corpus = Corpus.join([front_end(features) for features in sample])

    def merit(steps: int) -> float:
        starts = by_time(corpus, 2 * steps), by_cluster(corpus, 2 * steps, rng)
        gain = max(fit_candidate(corpus, start, steps).log_likelihood for start in starts)
        return float(max(gain, 0) / len(corpus.ticks) * np.exp(-STEP_COST * steps))

    most = max(2, *map(len, sample))
    curve = {steps: merit(steps) for steps in COUNTS if steps <= most}
    best = max(curve, key=curve.__getitem__)
    curve |= {
        steps: merit(steps)
        for steps in (best - 1, best + 1)
        if 2 <= steps <= most and steps not in curve
    }
    curve = dict(sorted(curve.items()))
    return max(curve, key=curve.__getitem__), curve
