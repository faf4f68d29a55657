"""From a class's scores over time to detections with outer-inner confidence."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import maximum_filter1d

from pipeline.localization.config import Detect
from pipeline.segments import Floats, Ints

# A row of video features covers many pictures, so boundaries are placed between rows too.
TICKS = 16  # to a snippet
SURROUNDINGS = 0.25  # of a detection's length, on each side
PRESENCE_WEIGHT = 0.25


def snippet_frames(frames: int, stride: int) -> slice:
    """The middle frame of each snippet."""
    return slice(min(stride, frames) // 2, None, stride)


def rescaled(scores: Floats) -> Floats:
    """From 0 to 1. A constant score says that the class is everywhere alike."""
    spread = np.ptp(scores)
    return (scores - scores.min()) / spread if spread > 0 else np.ones_like(scores)


def contrast(curve: Floats, starts: Ints, stops: Ints) -> Floats:
    """The mean inside each range less the mean of its surroundings."""
    margins = np.maximum(1, ((stops - starts) * SURROUNDINGS).astype(int))
    first, last = np.maximum(starts - margins, 0), np.minimum(stops + margins, len(curve))
    sums = np.concatenate([[0], curve.cumsum()])
    inside, lengths = sums[stops] - sums[starts], stops - starts
    return inside / lengths - (sums[last] - sums[first] - inside) / np.maximum(
        last - first - lengths, 1
    )


def find_intervals(
    scores: Floats, presence: float, frames: int, stride: int, detect: Detect
) -> Iterator[tuple[float, float, float]]:
    """(start, end, confidence) in frames, from one class's score at each snippet."""
    tick = stride / TICKS
    centres = np.arange(frames)[snippet_frames(frames, stride)] + 0.5
    times = (np.arange(np.ceil(frames / tick)) + 0.5) * tick
    curve = np.interp(times, centres, rescaled(scores))
    marks = (curve > detect.threshold * curve.mean()) | (curve.min() == 1)
    reach = int(detect.dilation * TICKS) // 2
    marks = maximum_filter1d(marks, 2 * reach + 1)
    starts, stops = np.flatnonzero(np.diff(marks, prepend=False, append=False)).reshape(-1, 2).T
    confidences = contrast(curve, starts, stops) + PRESENCE_WEIGHT * presence
    ends = np.minimum(stops * tick, frames)
    return zip((starts * tick).tolist(), ends.tolist(), confidences.tolist(), strict=True)
