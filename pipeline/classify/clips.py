"""A clip's frames and flow, kept as JPEG in a zip file."""

from collections.abc import Container
from pathlib import Path
from zipfile import ZipFile, is_zipfile

import cv2
import numpy as np

from pipeline.segments import Floats
from pipeline.support.files import digest, digest_code, whole
from pipeline.video.files import stamp
from pipeline.video.flow import from_levels
from pipeline.video.reading import Image
from pipeline.video.streams.design import Design
from pipeline.video.streams.moments import read_moments, source_side

QUALITY = 95
CODE = (
    "video/reading.py",
    "video/flow.py",
    "video/tvl1.py",
    "video/streams/moments.py",
    "classify/clips.py",
)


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
    code = digest_code(*CODE)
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
