"""Match and score in one go, and summarise scores over seeds."""

from collections.abc import Mapping, Sequence

import numpy as np

from pipeline.segmentation.evaluation.matching import compare, match_steps
from pipeline.segmentation.evaluation.metrics import ActivityScores, score_activity
from pipeline.segments import Segments

DIGITS = 4


def match_and_score(
    truth: Mapping[str, Segments], predicted: Mapping[str, Segments], jsd_bin: int = 20
) -> ActivityScores:
    comparison = compare(truth, predicted)
    return score_activity(comparison, match_steps(comparison.overlap()), jsd_bin)


def mean_of(results: Sequence[Mapping[str, float]]) -> dict[str, float]:
    return {key: round(float(np.mean([r[key] for r in results])), DIGITS) for key in results[0]}


def spread_of(results: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """The sample standard deviation of each score."""
    return {
        key: round(float(np.std([r[key] for r in results], ddof=1)), DIGITS) for key in results[0]
    }
