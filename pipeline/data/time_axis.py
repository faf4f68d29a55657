"""When each frame of a recording was taken."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from pipeline.segments import Floats, Ints

DRIFT = 0.75  # frames by which a stretch may stray from the true times; less than a lost frame


@dataclass(frozen=True)
class TimeAxis:
    """Stretches of evenly spaced frames. A new stretch begins after each pause.

    The methods take one frame position or an array of them, and extrapolate past either end.
    """

    fps: float
    starts: tuple[int, ...] = (0,)  # the first frame of each stretch
    times: tuple[float, ...] = (0.0,)  # and its time in seconds
    origin: float | None = None  # the clock's reading at second 0, where it gave dates or hours

    @classmethod
    def from_times(cls, times: Floats, fps: float, origin: float | None = None) -> Self:
        """`times` holds the seconds of every frame, in order."""
        lags = (times - times[0]) * fps - np.arange(len(times))
        starts, lag = [0], 0.0
        if np.abs(lags).max() > DRIFT:
            for frame, own in enumerate(lags.tolist()):
                if abs(own - lag) > DRIFT:
                    starts.append(frame)
                    lag = own
        return cls(fps, tuple(starts), tuple(times[starts].round(9).tolist()), origin)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(stored["fps"], tuple(stored["starts"]), tuple(stored["times"]), stored["origin"])

    def to_json(self) -> dict[str, Any]:
        return {"fps": self.fps, "starts": self.starts, "times": self.times, "origin": self.origin}

    @cached_property
    def _stretches(self) -> tuple[Floats, Floats]:
        return np.array([*self.starts, np.inf]), np.array([*self.times, np.inf])

    def seconds(self, frames: ArrayLike) -> Floats:
        """When these frames begin."""
        starts, times = self._stretches
        own = np.searchsorted(starts[1:-1], frames, side="right")
        return np.minimum(times[own] + np.subtract(frames, starts[own]) / self.fps, times[own + 1])

    def stop_seconds(self, stops: ArrayLike) -> Floats:
        """When the segments with these stops end: before a pause, not after it."""
        following = self.seconds(stops)
        ends = self.seconds(np.subtract(stops, 1)) + 1 / self.fps
        return np.where(following - ends > 1.5 / self.fps, ends, following)

    def duration(self, frames: ArrayLike) -> Floats:
        """The recorded seconds in this many frames. Pauses do not count."""
        return np.divide(frames, self.fps)

    def frames(self, seconds: ArrayLike) -> Ints:
        """The nearest boundary between frames. A time within a pause gives the frame after it."""
        starts, times = self._stretches
        own = np.searchsorted(times[1:-1], seconds, side="right")
        elapsed = np.subtract(seconds, times[own])
        positions = np.minimum(starts[own] + elapsed * self.fps, starts[own + 1])
        return np.clip(positions, -(2**53), 2**53).round().astype(np.int64)

    def at_rate(self, fps: float) -> Self:
        """The same frames and pauses, on a clock that runs faster or slower."""
        return replace(self, fps=fps, times=tuple(time * self.fps / fps for time in self.times))

    def from_zero(self) -> Self:
        return replace(self, times=tuple(time - self.times[0] for time in self.times), origin=None)

    def every(self, step: float) -> Self:
        """The axis of frames taken at positions 0, step, 2·step… of this one."""
        starts = np.unique(np.ceil(np.array(self.starts) / step - 1e-9).astype(np.int64))
        times = self.seconds(starts * step).round(9)
        fps = float(f"{self.fps / step:.12g}")
        return replace(self, fps=fps, starts=tuple(starts.tolist()), times=tuple(times.tolist()))


Times = dict[str, TimeAxis]  # by recording; one whose rate is unknown is left out


def times_to_json(times: Times) -> dict[str, Any]:
    return {name: axis.to_json() for name, axis in times.items()}


def times_from_json(stored: Mapping[str, Any]) -> Times:
    """A bare number is a rate, which is all that format 1 stored."""
    return {
        name: TimeAxis.from_json(axis) if isinstance(axis, Mapping) else TimeAxis(axis)
        for name, axis in stored.items()
    }


def run_times(stored: Mapping[str, Any]) -> dict[str, Times]:
    """By activity, from the content of a run's dataset.json or run.json."""
    return {a: times_from_json(own) for a, own in (stored.get("times") or stored["fps"]).items()}
