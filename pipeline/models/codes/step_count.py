"""Suggest a number of steps without labels."""

from collections.abc import Sequence

import numpy as np

from pipeline.models.codes.corpus import Corpus, spread_sample
from pipeline.models.codes.front_end import fit_front_end
from pipeline.models.codes.search import by_cluster, by_time, fit_candidate, overlap
from pipeline.scores import frames_per_tick
from pipeline.segments import Floats

COUNTS = (2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 17, 20)
SAMPLE_RECORDINGS = 24
STEP_COST = 0.05  # a further step must raise the gain by about this share


def choose_steps(
    sequences: Sequence[Floats], pooling: int | None, order: str
) -> tuple[int, dict[int, float]]:
    rng = np.random.default_rng(0)
    sample = [sequences[i] for i in spread_sample(len(sequences), SAMPLE_RECORDINGS)]
    front_end = fit_front_end(sample, pooling or frames_per_tick(sequences))
    corpus = Corpus.join([front_end(features) for features in sample])
    curve = {}
    for steps in COUNTS:
        first = fit_candidate(corpus, by_time(corpus, 2 * steps), steps)
        second = fit_candidate(corpus, by_cluster(corpus, 2 * steps, rng), steps)
        gain = max(first.log_likelihood, second.log_likelihood, 0) / len(sample)
        curve[steps] = float(
            gain * overlap(first.shares, second.shares) ** 0.5 * np.exp(-STEP_COST * steps)
        )
    return max(curve, key=curve.__getitem__), curve
