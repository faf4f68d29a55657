"""What the examples' labels say about each tick."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pipeline.segmentation.examples import UNKNOWN
from pipeline.segments import NONE, Floats, Ints, Segments


class Marks(NamedTuple):
    """Background, where the examples mark any, is the class after the last step."""

    known: Ints  # (ticks,) a class, or UNKNOWN
    guessed: Ints  # (ticks,) the class of the nearest known tick
    allowed: Floats  # (ticks, classes) 1 where a tick may have a class, and 0 where not


def mean_segment(examples: Sequence[Ints]) -> float:
    """Frames from one marked change of label to the next."""
    changes = sum(len(Segments.from_frames(frames[frames != UNKNOWN])) for frames in examples)
    return sum(map(len, examples)) / max(changes, 1)


def marks_of(frames: Ints, pooling: int, steps: int, classes: int) -> Marks:
    marked = np.flatnonzero(frames != UNKNOWN)
    votes = np.zeros((-(-len(frames) // pooling), classes))
    np.add.at(votes, (marked // pooling, np.where(frames == NONE, steps, frames)[marked]), 1)
    known = np.where(votes.any(axis=1), votes.argmax(axis=1), UNKNOWN)

    at, ticks = np.flatnonzero(known != UNKNOWN), np.arange(len(known))
    after = at[np.searchsorted(at, ticks).clip(max=len(at) - 1)]
    before = at[(np.searchsorted(at, ticks, "right") - 1).clip(min=0)]
    guessed = known[np.where(abs(ticks - before) <= abs(after - ticks), before, after)]

    # With a timestamp in each segment, a tick belongs to the one before it or the one after.
    timestamps = len(marked) > 1 and (np.diff(marked) > 1).all()
    identity = np.eye(classes, dtype=np.float32)
    allowed = np.maximum(identity[known[before]], identity[known[after]])
    if not timestamps:
        allowed[known == UNKNOWN] = 1
    return Marks(known, guessed, allowed)
