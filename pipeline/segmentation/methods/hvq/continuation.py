"""Join files that continue one another, as when a recorder starts a new one every few minutes."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from pipeline.segmentation.methods.hvq.corpus import spread_sample
from pipeline.segments import Floats

EDGE = 8  # frames on either side of a join, whose changes show what is usual there
MOST_CHANNELS, RIVALS = 128, 200  # that are looked at
LARGEST_JUMP = 2.0  # times the largest usual change, in squares
NEAREST = 0.02  # the share of other files' first frames that may fit better


def continued(recordings: Sequence[Floats]) -> NDArray[np.bool_]:
    """For each recording but the first, whether it goes on where the one before it stopped.

    Its first frame must follow as smoothly as any frame does, and better than other files' first
    frames would: recordings that all start and stop at rest do not continue one another.
    """
    narrow = [x[:, :: 1 + x.shape[1] // MOST_CHANNELS] for x in recordings]
    if len(narrow) < 2:
        return np.zeros(0, bool)
    edge = np.arange(EDGE + 1)
    heads = np.array([x[edge.clip(max=len(x) - 1)] for x in narrow], float)
    tails = np.array([x[(len(x) - 1 - edge).clip(min=0)] for x in narrow[:-1]], float)
    changes = np.diff([tails, heads[1:]], axis=2) ** 2  # (sides, joins, EDGE, channels)
    weights = 1 / (changes.mean(axis=(0, 1, 2)) + 1e-30)
    jumps = (tails[:, 0] - heads[1:, 0]) ** 2 @ weights
    rivals = spread_sample(len(heads), RIVALS)
    as_near = sum(
        ((tails[:, 0] - heads[rival, 0]) ** 2 @ weights <= jumps)
        & (rival != np.arange(1, len(heads)))
        for rival in rivals
    )
    smooth = jumps <= LARGEST_JUMP * (changes @ weights).max(axis=(0, 2))
    return np.asarray(smooth & (as_near <= NEAREST * len(rivals)))


def joined(recordings: Sequence[Floats], continues: NDArray[np.bool_]) -> list[Floats]:
    bounds = [0, *(np.flatnonzero(~continues) + 1), len(recordings)]
    return [np.concatenate(recordings[start:stop]) for start, stop in pairwise(bounds)]
