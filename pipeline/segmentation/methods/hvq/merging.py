"""Build a coarser level of the hierarchy by merging the codes of a finer one."""

import numpy as np
from numba import njit

from pipeline.segmentation.methods.hvq.corpus import Corpus
from pipeline.segmentation.methods.hvq.em import Codebook
from pipeline.segments import Floats, Ints

TRANSITION_WEIGHT = 0.68
VARIANT_WEIGHT = 0.7


def merge(corpus: Corpus, codebook: Codebook, count: int, variants: bool = True) -> Ints:
    """A parent for each code, by repeatedly joining the pair that costs the least likelihood.

    Codes are joined for looking alike, for handing over to each other or having the same
    neighbours and, with `variants`, for standing in for each other from recording to recording.
    """
    by_recording = corpus.totals(codebook.posteriors).astype(np.float64)
    parents = _agglomerate(
        codebook.gaussians.centres.astype(np.float64),
        codebook.transition_counts.copy(),
        by_recording.T + 1e-6,
        count,
        TRANSITION_WEIGHT,
        VARIANT_WEIGHT * variants,
    )
    return np.unique(parents, return_inverse=True)[1]


@njit(cache=True, fastmath=True, nogil=True)
def _pooling_gain(first: float, second: float) -> float:
    """What two counts gain in log-likelihood by being counted as one."""
    if min(first, second) < 1e-3:  # true of most transitions, which spares their logarithms
        return 0.0
    return first * np.log1p(second / first) + second * np.log1p(first / second)


@njit(cache=True, fastmath=True, nogil=True)
def _transition_gain(counts: Floats, arrivals: Floats, a: int, b: int) -> float:
    """The change in the transitions' log-likelihood if two codes became one."""
    gain = _pooling_gain(counts[a, a], counts[b, b]) + _pooling_gain(counts[a, b], counts[b, a])
    gain += _pooling_gain(counts[a, a] + counts[b, b], counts[a, b] + counts[b, a])
    for other in range(len(counts)):
        if other != a and other != b:
            gain += _pooling_gain(counts[a, other], counts[b, other])
            gain += _pooling_gain(arrivals[a, other], arrivals[b, other])
    return gain - _pooling_gain(counts[a].sum(), counts[b].sum())


@njit(cache=True, fastmath=True, nogil=True)
def _agglomerate(
    centres: Floats,
    counts: Floats,
    by_recording: Floats,
    count: int,
    transition_weight: float,
    variant_weight: float,
) -> Ints:
    """Only the costs of the code that was just merged are renewed, which keeps this cubic."""
    codes, sizes, arrivals = len(centres), by_recording.sum(axis=1), counts.T.copy()
    parents, costs = np.arange(codes), np.full((codes, codes), 1e300)
    first, last = 0, codes  # the codes whose costs are not known
    for _ in range(codes - count):
        for a in range(first, last):
            for b in range(a if last - first > 1 else codes):
                if b == a or parents[b] != b:
                    continue
                distance, apart = 0.0, _pooling_gain(sizes[a], sizes[b])
                for axis in range(centres.shape[1]):
                    distance += (centres[a, axis] - centres[b, axis]) ** 2
                for recording in range(by_recording.shape[1]):
                    apart -= _pooling_gain(by_recording[a, recording], by_recording[b, recording])
                costs[(a, b) if a < b else (b, a)] = (
                    0.5 * distance * sizes[a] * sizes[b] / (sizes[a] + sizes[b])
                    - transition_weight * _transition_gain(counts, arrivals, a, b)
                    - variant_weight * apart
                )
        kept, gone = divmod(int(costs.argmin()), codes)
        centres[kept] += (centres[gone] - centres[kept]) * sizes[gone] / (sizes[kept] + sizes[gone])
        sizes[kept] += sizes[gone]
        by_recording[kept] += by_recording[gone]
        for table in (counts, arrivals):
            for other in range(codes):
                table[kept, other] += table[gone, other]
                table[gone, other] = 0
            for other in range(codes):
                table[other, kept] += table[other, gone]
                table[other, gone] = 0
        for other in range(codes):
            costs[gone, other] = costs[other, gone] = 1e300
            parents[other] = kept if parents[other] == gone else parents[other]
        first, last = kept, kept + 1
    return parents
