"""A clip of one manipulation, and what is found in it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pipeline.data.time_axis import TimeAxis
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
        cls,
        name: str,
        frames: Floats,
        axis: TimeAxis,
        chunk_seconds: float,
        tracklet_seconds: float,
    ) -> Self:
        """Chunks and tracklets are both means over consecutive windows."""
        chunks, chunk_spans = window_means(frames, axis, chunk_seconds)
        return cls(name, chunks, chunk_spans.mean(1), *window_means(frames, axis, tracklet_seconds))

    @property
    def extent(self) -> tuple[float, float]:
        """From its first chunk or tracklet to its last."""
        times = np.concatenate([self.action_times, self.tracklet_spans.ravel()])
        return float(times.min()), float(times.max())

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
class ClipLabelling:
    chunk: int  # where the action is
    states: Ints  # for each tracklet: 1, 2, or 0 for none


def window_count(frames: int, fps: float, seconds: float) -> int:
    return -(-frames // max(1, round(seconds * fps)))


def window_means(frames: Floats, axis: TimeAxis, seconds: float) -> tuple[Floats, Floats]:
    """The mean and the span of each window. Lengths differ by a frame at most."""
    count = window_count(len(frames), axis.fps, seconds)
    edges = np.arange(count + 1) * len(frames) // count
    sums = np.add.reduceat(frames, edges[:-1], dtype=np.float64)
    spans = np.column_stack([axis.seconds(edges[:-1]), axis.stop_seconds(edges[1:])])
    return sums / np.diff(edges)[:, None], spans
