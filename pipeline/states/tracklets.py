"""One video's tracklets: its boxes linked over time, and the features of their crops."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from pipeline.data.time_axis import TimeAxis
from pipeline.segments import Floats, Ints
from pipeline.states.boxes import Detections
from pipeline.states.config import Cutting
from pipeline.states.linking import link_boxes
from pipeline.support.errors import UserError
from pipeline.video.backbones import Backbone
from pipeline.video.reading import Image, nominal_fps, open_stream, read_frames

CROPS = 3  # boxes of a tracklet whose features are averaged
MAX_BOXES = 1000  # in one frame; linking takes cubic time in it


def _crop(image: Image, box: Floats) -> Image:
    x1, y1 = np.floor(box[:2]).clip(0, 2**31).astype(int)
    x2, y2 = np.ceil(box[2:]).clip(0, 2**31).astype(int)
    return image[y1:y2, x1:x2]


class Tracklets:
    def __init__(self, video: Path, detections: Detections, cutting: Cutting) -> None:
        self.video, self._file = video, detections.file
        with open_stream(video) as stream:
            fps = nominal_fps(stream)
        axis = TimeAxis.from_times(np.array([frame.time for frame in read_frames(video)]), fps)
        positions, corners, self._lines = map(np.array, zip(*sorted(detections.boxes), strict=True))
        if detections.in_fractions:
            height, width = next(read_frames(video)).image.shape[:2]
            corners = corners * [width, height, width, height]
        frames = axis.frames(positions) if detections.in_seconds else positions
        self.frames: Ints = frames.round().clip(-1, 2**31).astype(np.int64)
        self.corners: Floats = corners  # in pixels, sorted by frame
        if np.unique(self.frames, return_counts=True)[1].max() > MAX_BOXES:
            raise UserError(
                f"{self._file}: a frame of {video.name} has more than {MAX_BOXES:,} boxes; "
                "set clips.min_score"
            )
        longest = max(1, round(cutting.lengths[1] * fps))
        self._rows, spans = link_boxes(self.frames, corners, longest, cutting.link_overlap)
        self.spans = axis.seconds(spans)
        self.middle_boxes = corners[[rows[len(rows) // 2] for rows in self._rows]]

    def _fault(self, row: int, text: str) -> UserError:
        return UserError(f"{self._file}: line {self._lines[row]} {text}")

    def _crops(self, rows: Sequence[int]) -> Iterator[tuple[int, Image]]:
        """The images of these boxes, in the order of their frames."""
        wanted = defaultdict(list)
        for row in rows:
            wanted[self.frames[row]].append(row)
        for frame in read_frames(self.video):
            if here := wanted.pop(frame.index, None):
                images = [_crop(frame.image, self.corners[row]) for row in here]
                if outside := [row for row, x in zip(here, images, strict=True) if not x.size]:
                    height, width = frame.image.shape[:2]
                    raise self._fault(
                        outside[0],
                        f"lies outside the {width} × {height} pixels of {self.video.name}; "
                        "give boxes at the video's own size",
                    )
                yield from zip(here, images, strict=True)
        if wanted:
            raise self._fault(
                next(iter(wanted.values()))[0],
                f"lies outside the {frame.index + 1} frames of {self.video.name}; "
                "count frames from 0",
            )

    def embed(self, backbone: Backbone) -> Floats:
        picks = [
            np.unique(np.array(rows)[np.linspace(0, len(rows) - 1, CROPS).round().astype(int)])
            for rows in self._rows
        ]
        crops = self._crops(np.concatenate(picks).tolist())
        vectors: dict[int, Floats] = {}
        while batch := dict(islice(crops, backbone.batch)):
            vectors.update(zip(batch, backbone.embed(list(batch.values())), strict=True))
        return np.stack([np.mean([vectors[row] for row in rows], axis=0) for rows in picks])
