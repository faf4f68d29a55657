"""Nested codebooks, in which each code has one parent and the coarsest codes are the steps."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pipeline.segmentation.methods.hvq.corpus import Corpus
from pipeline.segmentation.methods.hvq.em import Gaussians, run_em
from pipeline.segmentation.methods.hvq.merging import merge
from pipeline.segmentation.methods.method import flat_hierarchy, one_hot, time_order
from pipeline.segments import Floats, Ints

ROUNDS, LOOSE_ROUNDS = 2, 3
OTHER_STEP = 1e-3  # the odds of a code at a tick that its step does not hold


class Nested(NamedTuple):
    hierarchy: Ints  # (finest codes, levels): each code and its ancestors
    posteriors: Floats  # (ticks, finest codes)


def nest(
    corpus: Corpus, fine: Floats, steps: Floats, sizes: Sequence[int], loose: bool = False
) -> Nested:
    """Put each fine code under a step, refit it there, and merge the levels in between.

    `fine` and `steps` are posteriors. The steps keep their numbers. If `loose`, the codes may
    then take ticks from other steps, which moves the steps too.
    """
    from scipy.optimize import linear_sum_assignment  # slow to import, and prediction has no need

    if len(sizes) == 1:
        steps = run_em(corpus, steps, LOOSE_ROUNDS).posteriors if loose else steps
        return Nested(flat_hierarchy(sizes[0]), steps)
    overlap = fine.T @ steps
    parents = overlap.argmax(axis=1)
    codes, their_steps = linear_sum_assignment(-overlap)  # no step stays without a code
    parents[codes] = their_steps
    within = steps[:, parents]
    start = (fine + np.float32(1e-6)) * within
    start *= within / ((start @ one_hot(parents, sizes[-1]))[:, parents] + np.float32(1e-20))
    if loose:
        codebook = run_em(corpus, start, LOOSE_ROUNDS)
    else:
        codebook = run_em(corpus, start, ROUNDS, log_prior=np.log(within + np.float32(OTHER_STEP)))

    # Codes of different steps are put so far apart that they are never merged.
    whitening, centres = codebook.gaussians
    centres = np.hstack([centres, 1e6 * one_hot(parents, sizes[-1])])
    apart = replace(codebook, gaussians=Gaussians(whitening, centres))
    levels = [merge(corpus, apart, size) for size in sizes[:-1]]
    return _numbered(corpus, Nested(np.column_stack([*levels, parents]), codebook.posteriors))


def _numbered(corpus: Corpus, nested: Nested) -> Nested:
    """Number the codes of each level by their parents, and siblings by their mean time."""
    hierarchy = nested.hierarchy.copy()
    for level in range(hierarchy.shape[1] - 2, -1, -1):
        codes, count = hierarchy[:, level], hierarchy[:, level].max() + 1
        order = time_order(corpus.progress, nested.posteriors @ one_hot(codes, count))
        parents = hierarchy[np.unique(codes, return_index=True)[1], level + 1]
        hierarchy[:, level] = np.argsort(order[np.argsort(parents[order], kind="stable")])[codes]
    order = np.argsort(hierarchy[:, 0])
    return Nested(hierarchy[order], nested.posteriors[:, order])
