"""Hard negatives: the stillest frames of a recording, which stand for an action's context."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter

from pipeline.segments import Floats, Ints, Segments

STILLEST_PERCENT = 25
SHORTEST_SECONDS = 2
FEWEST, MOST = 0.05, 0.30  # the share of a recording that must remain marked
ASSUMED_FPS = 2  # where the rate is unknown: about that of the paper's snippets


def frame_change(features: Floats, scale: Floats) -> Floats:
    """Motion without optical flow: each frame's mean distance to its two neighbours."""
    if len(features) < 2:
        return np.zeros(len(features))
    moves = np.linalg.norm(np.diff(features / scale, axis=0), axis=1)
    moves = np.pad(moves, 1, mode="edge")
    return (moves[:-1] + moves[1:]) / 2


def _stillest(motion: Floats) -> NDArray[np.bool_]:
    limit = np.percentile(motion, STILLEST_PERCENT)
    below = motion < limit
    # A frozen picture gives ties at the limit; where motion is constant they are too many to keep.
    return below if below.any() else motion <= limit


def still_frames(motion: Floats, fps: float | None) -> Ints:
    """The frames that form a recording's hard negative; none if it has no clear stillness."""
    shortest = SHORTEST_SECONDS * (fps or ASSUMED_FPS)
    window = min(max(round(shortest) - 1, 1), len(motion)) | 1
    marks = median_filter(_stillest(motion).astype(np.uint8), window, mode="nearest")
    runs = Segments.from_frames(marks)
    kept = np.repeat((runs.values == 1) & (runs.lengths >= shortest), runs.lengths)
    return np.flatnonzero(kept & (FEWEST <= kept.mean() <= MOST))
