"""How sure a difference between two methods is, from their recordings in pairs and their seeds."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from pipeline.comparison.runs import ScoredRun
from pipeline.segmentation.evaluation.results import RECORDING_COLUMNS
from pipeline.segments import Floats

LEVEL = 0.95
# What a recording weighs in its activity's score; in any other score, all weigh the same.
WEIGHTS = {"mof": "scored_frames", **{f"f1@{overlap}": "segments" for overlap in (10, 25, 50)}}


@dataclass(frozen=True)
class Variance:
    """One independent part of an estimate's variance."""

    value: float
    freedom: int  # degrees of freedom


def _influences(runs: Sequence[ScoredRun], score: str) -> tuple[Floats, int]:
    """How far each recording pulls the overall score from its mean, and the number of means."""
    seeds = defaultdict(list)
    for row in (row for run in runs for row in run.evaluation["by_recording"]):
        own = dict(zip(("activity", *RECORDING_COLUMNS), row, strict=True))
        weight = own[WEIGHTS[score]] if score in WEIGHTS else 1
        seeds[own["activity"], own["recording"]].append((weight * own[score], weight))
    recordings = sorted(seeds)
    totals, weights = np.array([np.mean(seeds[key], axis=0) for key in recordings]).T
    # MoF is pooled over all activities, and the other scores are means over them.
    pools = ["" if score == "mof" else activity for activity, _ in recordings]
    names, pool = np.unique(pools, return_inverse=True)
    whole = np.bincount(pool, weights)[pool]
    means = np.bincount(pool, totals)[pool] / whole
    return (totals - weights * means) / whole / len(names), len(names)


def variances(
    first: Sequence[ScoredRun], second: Sequence[ScoredRun], score: str
) -> list[Variance] | None:
    """Of the difference between two cells. None if too little is known to say."""
    if not all(run.evaluation.get("by_recording") for run in (*first, *second)):
        return None
    (one, means), (other, _) = _influences(first, score), _influences(second, score)
    if (freedom := len(one) - means) < 1:
        return None
    parts = [Variance(float(((one - other) ** 2).sum()) * len(one) / freedom, freedom)]
    a, b = ({n: own[score] for r in runs for n, own in r.seeds.items()} for runs in (first, second))
    paired = a.keys() == b.keys()  # one seed often starts two settings alike
    for values in [[a[n] - b[n] for n in a]] if paired else [[*a.values()], [*b.values()]]:
        if len(values) > 1:
            parts.append(Variance(float(np.var(values, ddof=1)) / len(values), len(values) - 1))
    return parts


def half_width(parts: Sequence[Variance]) -> float:
    """Of Student's interval, with Welch and Satterthwaite's degrees of freedom."""
    if not (total := sum(part.value for part in parts)):
        return 0.0
    freedom = 1 / sum((part.value / total) ** 2 / part.freedom for part in parts)
    return float(stdtrit(freedom, (1 + LEVEL) / 2) * total**0.5)
