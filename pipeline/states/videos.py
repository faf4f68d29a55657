"""Clips from videos: chunks from `hvq extract`, and tracklets from a detector's boxes."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from pipeline.config import Run
from pipeline.console import note, track
from pipeline.data.extraction import Extraction
from pipeline.errors import UserError, reading
from pipeline.files import digest, digest_code, whole
from pipeline.models.devices import find_devices
from pipeline.output import OutputFolder
from pipeline.segments import Floats, Ints
from pipeline.states.boxes import Detections, find_boxes
from pipeline.states.clips import Clip
from pipeline.states.config import ClipData, StatesConfig
from pipeline.states.limits import check_clip
from pipeline.states.linking import link_boxes
from pipeline.states.sequences import read_sequences
from pipeline.threads import one_thread
from pipeline.video.backbones import Backbone, load_backbone
from pipeline.video.extract import extract_videos
from pipeline.video.files import find_videos
from pipeline.video.reading import Image, nominal_fps, open_stream, read_frames

CROPS = 3  # boxes of a tracklet whose features are averaged
MAX_BOXES = 1000  # in one frame; linking takes cubic time in it


def _crop(image: Image, box: Floats) -> Image:
    x1, y1 = np.floor(box[:2]).clip(0, 2**31).astype(int)
    x2, y2 = np.ceil(box[2:]).clip(0, 2**31).astype(int)
    return image[y1:y2, x1:x2]


class _Boxes:
    """One video's boxes in pixels, sorted by frame."""

    def __init__(self, video: Path, detections: Detections) -> None:
        self.video, self._file = video, detections.file
        with open_stream(video) as stream:
            self.fps = nominal_fps(stream)
        positions, corners, self._lines = map(np.array, zip(*sorted(detections.boxes), strict=True))
        if detections.in_fractions:
            height, width = next(read_frames(video)).image.shape[:2]
            corners = corners * [width, height, width, height]
        frames = positions * self.fps if detections.in_seconds else positions
        self.frames: Ints = frames.round().clip(-1, 2**31).astype(np.int64)
        self.corners: Floats = corners
        if np.unique(self.frames, return_counts=True)[1].max() > MAX_BOXES:
            raise UserError(
                f"{self._file}: a frame of {video.name} has more than {MAX_BOXES:,} boxes; "
                "set clips.min_score"
            )

    def _fault(self, row: int, text: str) -> UserError:
        return UserError(f"{self._file}: line {self._lines[row]} {text}")

    def crops(self, rows: Sequence[int]) -> Iterator[tuple[list[int], list[Image]]]:
        """The images of these boxes, a frame at a time."""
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
                yield here, images
        if wanted:
            raise self._fault(
                next(iter(wanted.values()))[0],
                f"lies outside the {frame.index + 1} frames of {self.video.name}; "
                "count frames from 0",
            )


def _embed(boxes: _Boxes, tracklets: list[list[int]], backbone: Backbone) -> Floats:
    picks = [
        np.unique(np.array(rows)[np.linspace(0, len(rows) - 1, CROPS).round().astype(int)])
        for rows in tracklets
    ]
    vectors: dict[int, Floats] = {}
    with one_thread():
        for rows, images in boxes.crops(np.concatenate(picks).tolist()):
            vectors.update(zip(rows, backbone.embed(images), strict=True))
    return np.stack([np.mean([vectors[row] for row in rows], axis=0) for rows in picks])


def _with_tracklets(
    clip: Clip, boxes: _Boxes, config: StatesConfig, backbone: Callable[[], Backbone], file: Path
) -> Clip:
    """`file` keeps the features, so that another run with the same boxes need not embed them."""
    longest = max(1, round(config.clips.tracklet_seconds * boxes.fps))
    tracklets, spans = link_boxes(boxes.frames, boxes.corners, longest, config.clips.link_overlap)
    with reading(boxes.video, "check its boxes"):
        check_clip(len(clip.action_times), len(tracklets))
    if not file.exists():
        features = _embed(boxes, tracklets, backbone())
        with whole(file.parent) as folder:  # replaces the features of other settings
            folder.mkdir()
            np.save(folder / file.name, features)
    with reading(file, "delete it"):
        features = np.load(file)
    middles = boxes.corners[[rows[len(rows) // 2] for rows in tracklets]]
    return replace(
        clip, tracklet_features=features, tracklet_spans=spans / boxes.fps, tracklet_boxes=middles
    )


def _extract(source: Path, config: StatesConfig, private: Path) -> dict[str, tuple[Path, str]]:
    """By clip: the file of its features, and a hash of the video, the settings and the code."""
    out = private / "extracted" / digest(str(source.resolve()))
    run = Run(jobs=config.run.jobs)
    if errors := extract_videos(source, out, config.extract, run, config.train.device):
        raise UserError(errors[0])
    sources = Extraction.read(out).recordings
    return {
        video.stem: (out / "features" / f"{name}.npy", sources[name].key)
        for name, video in find_videos(source).items()
    }


def read_videos(
    sources: Sequence[Path], videos: Mapping[str, Path], config: StatesConfig, output: OutputFolder
) -> list[Clip]:
    """`sources` are the files and folders in which `videos` were found."""
    private = output.private
    detections = find_boxes(videos, config.data.boxes, config.clips.min_score)
    boxes = {name: _Boxes(videos[name], found) for name, found in (detections or {}).items()}
    extracted = {k: v for source in sources for k, v in _extract(source, config, private).items()}
    as_extracted = replace(config, data=ClipData())
    clips, _ = read_sequences({n: extracted[n][0] for n in videos}, as_extracted, output, None)
    if detections is None:
        note("there are no boxes, so windows of whole frames serve as tracklets; see --boxes")
        return clips

    backbone = cache(lambda: load_backbone(config.extract, find_devices(config.train.device)[0]))
    recipe = config.flat("clips"), digest_code("states/videos.py", "states/linking.py")
    tracked = []
    for clip in track(clips, "Embedding boxes"):
        if found := boxes.get(clip.name):
            key = digest(
                extracted[clip.name][1], found.frames.tolist(), found.corners.tolist(), recipe
            )
            file = private / "tracklets" / digest(clip.name) / f"{key}.npy"
            tracked.append(_with_tracklets(clip, found, config, backbone, file))
        else:
            none = np.empty((0, 2))
            tracked.append(replace(clip, tracklet_features=none, tracklet_spans=none))
    return tracked
