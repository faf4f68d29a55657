"""Nested codebooks: each code is cut into consecutive phases, which are its children."""

from collections.abc import Sequence

import numpy as np

from pipeline.segmentation.methods.hvq.corpus import Corpus, run_bounds
from pipeline.segments import Floats, Ints


def nest(corpus: Corpus, steps: Ints, sizes: Sequence[int]) -> tuple[Ints, Ints]:
    """Each tick's finest code, and a row for each of those with itself and its ancestors."""
    labels, hierarchy = steps, np.arange(sizes[-1])[:, None]
    for size in reversed(sizes[:-1]):
        children = _share_out(np.bincount(labels, minlength=len(hierarchy)), size)
        first_child = np.cumsum(children) - children
        labels = first_child[labels] + (_phase(corpus, labels) * children[labels]).astype(np.int64)
        hierarchy = np.column_stack([np.arange(size), np.repeat(hierarchy, children, axis=0)])
    return labels, hierarchy


def _share_out(ticks: Ints, total: int) -> Ints:
    """Equal numbers of children, with the remainder going to the codes with most ticks."""
    children = np.full(len(ticks), total // len(ticks))
    children[np.argsort(-ticks, kind="stable")[: total % len(ticks)]] += 1
    return children


def _phase(corpus: Corpus, labels: Ints) -> Floats:
    """How far through its segment each tick is, between 0 and 1."""
    bounds = run_bounds(labels, corpus)
    lengths = np.diff(bounds)
    return (np.arange(len(labels)) - np.repeat(bounds[:-1], lengths) + 0.5) / np.repeat(
        lengths, lengths
    )
