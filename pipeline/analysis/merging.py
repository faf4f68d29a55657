"""Steps that share a name are one step to the user."""

from collections.abc import Sequence

import numpy as np

from pipeline.segments import NONE, Segments


def first_of_name(names: Sequence[str]) -> list[int]:
    """For each step, the lowest step of the same name."""
    first = {name: step for step, name in reversed(list(enumerate(names)))}
    return [first[name] for name in names]


def merge_steps(
    segments: Segments, confidence: Sequence[float], names: Sequence[str]
) -> tuple[Segments, list[float]]:
    """Number each step as the lowest of its name, and join neighbours that become equal.

    A joined segment's confidence is the mean over its frames.
    """
    numbers = np.array([*first_of_name(names), NONE])  # NONE is -1, and so indexes itself
    merged = Segments.from_stops(segments.stops, numbers[segments.values])
    first_parts = np.searchsorted(segments.starts, merged.starts)
    sums = np.add.reduceat(np.multiply(confidence, segments.lengths), first_parts)
    return merged, (sums / merged.lengths).round(4).tolist()
