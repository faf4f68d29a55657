"""How a recording's frames relate to the rows of its file, and to the clock."""

import math
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from pipeline.data.time_axis import TimeAxis
from pipeline.segments import Ints


@dataclass(frozen=True)
class Sampling:
    """The file's rows are samples; resampling and windows make frames of them."""

    samples: int
    step: float = 1  # samples a frame
    clock: TimeAxis | None = None  # each sample's seconds
    numbers: TimeAxis | None = None  # each sample's frame number, where the file gave them
    rows: int = 0  # in the file, where lost frames were put back
    present: TimeAxis | None = None  # then, the sample of each of these rows
    video_frames: int = 0  # where the samples were extracted from a video

    @property
    def frames(self) -> int:
        return math.ceil(self.samples / self.step - 1e-9)

    @property
    def times(self) -> TimeAxis | None:
        """Of the frames."""
        return self.clock and self.clock.every(self.step)

    def frames_from(self, samples: ArrayLike) -> Ints:
        """The first frame at or after each of these samples."""
        return np.ceil(np.divide(samples, self.step) - 1e-9).astype(np.int64)

    def to_json(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {k: v.to_json() if isinstance(v, TimeAxis) else v for k, v in values.items()}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        values: dict[str, Any] = {
            k: TimeAxis.from_json(v) if isinstance(v, dict) else v for k, v in stored.items()
        }
        return cls(**values)
