"""Frames and flow as the networks see them: resampled, scaled, and kept as JPEG in a zip file."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol
from zipfile import ZipFile, is_zipfile

import cv2
import numpy as np

from pipeline.classify.config import Design
from pipeline.segments import Floats
from pipeline.support.files import digest, digest_code, whole
from pipeline.video.files import stamp
from pipeline.video.flow import Estimator, flow_estimator, from_levels, grey, to_levels
from pipeline.video.reading import Frame, Image, read_frames, scaled

UNIT_SIDE = 256  # flow is in pixels of a frame with this shorter side, whatever the model's
LEAST_FLOW_SIDE = 128  # estimators need some detail, however small the crops are
QUALITY = 95


class Clip(Protocol):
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


def _jpeg(image: Image) -> bytes:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1].tobytes()


def write_clip(
    video: Path, design: Design, file: Path, wanted: Container[int] | None, threads: int
) -> None:
    """All of the video's moments, or those with the `wanted` numbers."""
    cv2.setNumThreads(1)
    with whole(file) as partial, ZipFile(partial, "w") as archive:
        for index, moment in enumerate(read_moments(video, design, threads)):
            if wanted is None or index in wanted:
                bgr = np.ascontiguousarray(moment.image[..., ::-1])
                archive.writestr(f"rgb/{index}.jpg", _jpeg(bgr))
                for direction, levels in enumerate(moment.fields):
                    dx_above_dy = np.vstack([levels[..., 0], levels[..., 1]])
                    archive.writestr(f"flow{direction}/{index}.jpg", _jpeg(dx_above_dy))
        archive.writestr("frames", str(index + 1))


def store_clip(video: Path, design: Design, folder: Path) -> Path:
    """The clip's file in `folder`, which is written unless it is there."""
    recipe = source_side(design), design.side, design.fps, design.flow, design.bidirectional
    code = digest_code("video/reading.py", "video/flow.py", "video/tvl1.py", "classify/clips.py")
    key = digest(str(video.resolve()), stamp(video), recipe, design.streams == "rgb", code)
    file = folder / f"{key}.zip"
    if not is_zipfile(file):  # absent, or cut short
        write_clip(video, design, file, None, 1)
    return file


class StoredClip(ZipFile):
    def __init__(self, file: Path) -> None:
        super().__init__(file)
        self.frames = int(self.read("frames"))

    def _decoded(self, name: str) -> Image:
        return np.asarray(
            cv2.imdecode(np.frombuffer(self.read(name), np.uint8), cv2.IMREAD_UNCHANGED)
        )

    def image(self, index: int) -> Image:
        return self._decoded(f"rgb/{index}.jpg")[..., ::-1]

    def field(self, index: int, backward: bool) -> Floats:
        levels = self._decoded(f"flow{backward:d}/{index}.jpg")
        half = len(levels) // 2
        return from_levels(np.asarray(cv2.merge([levels[:half], levels[half:]])))
