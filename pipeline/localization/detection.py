"""From a class's scores over time to detections, each with a confidence."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d

from pipeline.localization.config import Detect
from pipeline.localization.snippets import snippet_frames
from pipeline.segments import Floats, Ints

# A row of video features covers many pictures, so boundaries are placed between rows too.
PARTS = 16  # into which a snippet is divided
SURROUNDINGS = 0.25  # of a detection's length, on each side
PRESENCE_WEIGHT = 0.25
PEAK_SHARE = 0.4  # of the highest score nearby, down to which a detection reaches


class Detection(NamedTuple):
    start: float  # in frames
    end: float
    confidence: float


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


def _finer(scores: Floats, frames: int, stride: int) -> Floats:
    """The scores at every part of every snippet."""
    part = stride / PARTS
    centres = np.arange(frames)[snippet_frames(frames, stride)] + 0.5
    return np.interp((np.arange(np.ceil(frames / part)) + 0.5) * part, centres, scores)


def _runs(marks: NDArray[np.bool_], detect: Detect) -> tuple[Ints, Ints]:
    """The starts and the stops, in parts of a snippet."""
    reach = int((detect.dilation or 0) * PARTS) // 2
    marks = maximum_filter1d(marks, 2 * reach + 1)
    edges = np.flatnonzero(np.diff(marks, prepend=False, append=False))
    return edges[::2], edges[1::2]


def _in_frames(
    starts: Ints, stops: Ints, confidences: Floats, frames: int, stride: int
) -> list[Detection]:
    edges = np.minimum(np.array([starts, stops]) * stride / PARTS, frames)
    return [Detection(*row) for row in np.column_stack([*edges, confidences]).tolist()]


def above_mean(
    scores: Floats, presence: float, frames: int, stride: int, detect: Detect
) -> list[Detection]:
    """The published rule, on one class's score at each snippet, with outer-inner confidence."""
    curve = _finer(rescaled(scores), frames, stride)
    starts, stops = _runs((curve > detect.threshold * curve.mean()) | (curve.min() == 1), detect)
    confidences = contrast(curve, starts, stops) + PRESENCE_WEIGHT * presence
    return _in_frames(starts, stops, confidences, frames, stride)


def around_peaks(
    scores: Floats, duration: float, frames: int, stride: int, detect: Detect
) -> list[Detection]:
    """Runs around the peaks of one class's probability. Only what is nearby matters, so the rest
    of the recording may be of any length. `duration` is a usual action's, in snippets."""
    curve, usual = _finer(scores, frames, stride), round(duration * PARTS)
    peaks = maximum_filter1d(curve, 2 * usual + 1, mode="nearest")
    marks = (curve > detect.threshold * PEAK_SHARE * peaks) & (peaks > detect.presence)
    starts, stops = _runs(marks, detect)
    likely, sums = (np.append(0, values.cumsum()) for values in (curve > detect.presence, curve))
    lengths, kept = stops - starts, likely[stops] > likely[starts]
    # A run that is much shorter than the usual action is more often noise.
    confidences = (sums[stops] - sums[starts]) / lengths * np.sqrt(np.minimum(1, lengths / usual))
    return _in_frames(starts[kept], stops[kept], confidences[kept], frames, stride)
