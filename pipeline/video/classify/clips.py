"""Frames and flow as the networks see them: resampled, scaled, and kept as JPEG in a zip file."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol
from zipfile import ZipFile, is_zipfile

import cv2
import numpy as np

from pipeline.files import digest, digest_code, whole
from pipeline.segments import Floats
from pipeline.video.classify.config import Design
from pipeline.video.files import stamp
from pipeline.video.flow import flow_estimator, from_levels, grey, to_levels
from pipeline.video.reading import Frame, Image, read_frames, scaled

UNIT_SIDE = 256  # flow is in pixels of a frame with this shorter side, whatever the model's
LEAST_FLOW_SIDE = 128  # estimators need some detail, however small the crops are
QUALITY = 95


class Clip(Protocol):
    frames: int

    def image(self, index: int) -> Image: ...

    def field(self, index: int, backward: bool) -> Floats:
        """From frame `index` − 1 to `index`, or the other way. All zeros at frame 0."""


@dataclass(frozen=True)
class Moment:
    image: Image
    fields: list[Image]  # in 8-bit levels: forward, then backward, as far as the model needs them


def source_side(design: Design) -> int:
    return max(design.side, LEAST_FLOW_SIDE)


class Resampler:
    """Turns a video's frames into moments at the model's rate and size."""

    def __init__(self, design: Design) -> None:
        self._design, self._estimate = design, flow_estimator(design.flow)
        self._directions = 0 if design.streams == "rgb" else 1 + design.bidirectional
        self._previous: Image | None = None
        self.count = 0

    def moments(self, frame: Frame) -> Iterator[Moment]:
        """None for a frame that is dropped, and several for one that is repeated."""
        design = self._design
        while self.count < frame.time * design.fps + 0.5:
            image = scaled(frame.image, source_side(design))
            before, self._previous = self._previous, grey(image)
            after = self._previous
            pairs = [(before, after), (after, before)][: self._directions]
            fields = [
                np.zeros((*after.shape, 2), np.float32)
                if a is None or b is None
                else self._estimate(a, b) * np.float32(UNIT_SIDE / source_side(design))
                for a, b in pairs
            ]
            self.count += 1
            yield Moment(
                scaled(image, design.side), [scaled(to_levels(f), design.side) for f in fields]
            )


def _jpeg(image: Image) -> bytes:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1].tobytes()


def store_clip(video: Path, design: Design, folder: Path) -> Path:
    """The clip's file in `folder`, which is written unless it is there."""
    recipe = source_side(design), design.side, design.fps, design.flow, design.bidirectional
    code = digest_code(
        "video/reading.py", "video/flow.py", "video/tvl1.py", "video/classify/clips.py"
    )
    key = digest(str(video.resolve()), stamp(video), recipe, design.streams == "rgb", code)
    file = folder / f"{key}.zip"
    if not is_zipfile(file):  # absent, or cut short
        cv2.setNumThreads(1)
        resampler = Resampler(design)
        frames = read_frames(video, source_side(design))
        with whole(file) as partial, ZipFile(partial, "w") as archive:
            for index, moment in enumerate(m for f in frames for m in resampler.moments(f)):
                bgr = np.ascontiguousarray(moment.image[..., ::-1])
                archive.writestr(f"rgb/{index}.jpg", _jpeg(bgr))
                for direction, levels in enumerate(moment.fields):
                    dx_above_dy = np.vstack([levels[..., 0], levels[..., 1]])
                    archive.writestr(f"flow{direction}/{index}.jpg", _jpeg(dx_above_dy))
    return file


class StoredClip(ZipFile):
    def __init__(self, file: Path) -> None:
        super().__init__(file)
        self.frames = sum(name.startswith("rgb/") for name in self.namelist())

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
