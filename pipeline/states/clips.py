"""A clip of one manipulation, and what is found in it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pipeline.segments import Floats, Ints

# Times are kept to the microsecond, so that rounding errors cannot make neighbours overlap.
DECIMALS = 6


@dataclass(frozen=True, eq=False)
class Clip:
    name: str
    action_features: Floats  # chunks × features
    action_times: Floats
    tracklet_features: Floats  # tracklets × features
    tracklet_spans: Floats  # tracklets × (start, stop), the stop excluded
    tracklet_boxes: Floats | None = None  # tracklets × (x1, y1, x2, y2), for a video

    def __post_init__(self) -> None:
        for name in ("action_times", "tracklet_spans"):
            times = np.round(np.asarray(getattr(self, name), np.float64), DECIMALS)
            object.__setattr__(self, name, times)

    @classmethod
    def from_sequence(
        cls, name: str, frames: Floats, fps: float, chunk_seconds: float, tracklet_seconds: float
    ) -> Self:
        """Chunks and tracklets are both means over consecutive windows."""
        chunks, chunk_spans = window_means(frames, fps, chunk_seconds)
        return cls(name, chunks, chunk_spans.mean(1), *window_means(frames, fps, tracklet_seconds))

    @property
    def infeasible(self) -> str | None:
        """Why no labelling meets the constraints, if none does."""
        if len(self.action_times) == 0:
            return "it has no chunk for the action"
        starts, stops = self.tracklet_spans.T
        if len(starts) == 0 or stops.min() > starts.max():
            return "the two states need two tracklets that do not overlap in time"
        return None


@dataclass(frozen=True, eq=False)
class Labelling:
    chunk: int  # where the action is
    states: Ints  # for each tracklet: 1, 2, or 0 for none


def window_count(frames: int, fps: float, seconds: float) -> int:
    return -(-frames // max(1, round(seconds * fps)))


def window_means(frames: Floats, fps: float, seconds: float) -> tuple[Floats, Floats]:
    """The mean and the span of each window. Lengths differ by a frame at most."""
    count = window_count(len(frames), fps, seconds)
    edges = np.arange(count + 1) * len(frames) // count
    sums = np.add.reduceat(frames, edges[:-1], dtype=np.float64)
    return sums / np.diff(edges)[:, None], np.column_stack([edges[:-1], edges[1:]]) / fps
