"""Frames and flow as the networks see them: at the model's rate and size."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol

import numpy as np

from pipeline.segments import Floats
from pipeline.video.flow import Estimator, flow_estimator, grey, to_levels
from pipeline.video.reading import Frame, Image, read_frames, scaled
from pipeline.video.streams.design import Design

UNIT_SIDE = 256  # flow is in pixels of a frame with this shorter side, whatever the model's
LEAST_FLOW_SIDE = 128  # estimators need some detail, however small the crops are


class FrameSource(Protocol):
    frames: int

    def image(self, index: int) -> Image: ...

    def field(self, index: int, backward: bool) -> Floats:
        """From frame `index` − 1 to `index`, or the other way. All zeros at frame 0."""


def source_side(design: Design) -> int:
    return max(design.side, LEAST_FLOW_SIDE)


@dataclass(frozen=True)
class Moment:
    """A frame at the model's rate and size. Nothing is computed until it is asked for."""

    frame: Frame
    previous: Frame | None
    design: Design
    estimate: Estimator

    @cached_property
    def image(self) -> Image:
        return scaled(scaled(self.frame.image, source_side(self.design)), self.design.side)

    @cached_property
    def fields(self) -> list[Image]:
        """In 8-bit levels: forward, then backward, as far as the model needs them."""
        design, side = self.design, source_side(self.design)
        before, after = (
            grey(scaled(f.image, side)) for f in (self.previous or self.frame, self.frame)
        )
        directions = 0 if design.streams == "rgb" else 1 + design.bidirectional
        fields = (
            self.estimate(*pair) if self.previous else np.zeros((*after.shape, 2), np.float32)
            for pair in [(before, after), (after, before)][:directions]
        )
        return [scaled(to_levels(f * np.float32(UNIT_SIDE / side)), design.side) for f in fields]


class Resampler:
    def __init__(self, design: Design) -> None:
        self._design, self._estimate = design, flow_estimator(design.flow)
        self._previous: Frame | None = None
        self._count = 0

    def moments(self, frame: Frame) -> Iterator[Moment]:
        """None for a frame that is dropped, and several for one that is repeated."""
        while self._count < frame.time * self._design.fps + 0.5:
            yield Moment(frame, self._previous, self._design, self._estimate)
            self._previous, self._count = frame, self._count + 1


def read_moments(video: Path, design: Design, threads: int) -> Iterator[Moment]:
    resampler, frames = Resampler(design), read_frames(video, source_side(design), threads)
    return (m for frame in frames for m in resampler.moments(frame))
