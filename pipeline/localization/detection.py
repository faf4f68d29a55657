"""From a class's scores over time to detections with outer-inner confidence."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import maximum_filter1d

from pipeline.localization.config import Detect
from pipeline.segments import Floats, Segments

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


def contrast(curve: Floats, start: int, stop: int) -> float:
    """The mean inside a range less the mean of its surroundings."""
    margin = max(1, int((stop - start) * SURROUNDINGS))
    around = np.concatenate([curve[max(0, start - margin) : start], curve[stop : stop + margin]])
    return float(curve[start:stop].mean() - (around.mean() if len(around) else 0))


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
    for start, stop, marked in Segments.from_frames(marks).rows():
        if marked:
            confidence = contrast(curve, start, stop) + PRESENCE_WEIGHT * presence
            yield start * tick, min(stop * tick, frames), confidence
