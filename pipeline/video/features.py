"""One video's features. Each part watches the frames go by and fills a track at its own rate."""

from array import array
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from pipeline.console import track
from pipeline.errors import UserError
from pipeline.segments import Floats
from pipeline.video.backbones import Backbone, load_backbone, resized
from pipeline.video.config import Extract
from pipeline.video.flow import flow_estimator, grey
from pipeline.video.motion import describe_motion
from pipeline.video.reading import Clock, Frame, Image, nominal_fps, open_stream, read_frames
from pipeline.video.rows import Times, row_times
from pipeline.video.track import Track

FLOW_SIDE = 160
FLOW_RATE = 12.5  # fields a second: over a single frame, slow motion is lost in the noise
MOTION_SMOOTHING = 2.0  # fields
BLOCK = 1024  # rows written at a time


class Part(Protocol):
    def add(self, frame: Frame) -> None: ...

    def finish(self) -> None: ...


@lru_cache(1)
def projection(inputs: int, outputs: int) -> Floats:
    """Random signs, the same for every video, keep distances nearly as they were."""
    # NumPy promises that the stream of RandomState never changes.
    signs = np.random.RandomState(0).choice([-1, 1], (inputs, outputs))
    return (signs / np.sqrt(outputs)).astype(np.float32)


class Appearance:
    def __init__(self, backbone: Backbone, settings: Extract, out: Track) -> None:
        self._backbone, self._columns, self._out = backbone, settings.columns, out
        self._clock = Clock(settings.rate)
        self._times: list[float] = []
        self._images: list[Image] = []

    def add(self, frame: Frame) -> None:
        if self._clock.is_due(frame.time):
            self._times.append(frame.time)
            self._images.append(frame.image)
        if len(self._images) == self._backbone.batch:
            self.finish()

    def finish(self) -> None:
        if self._images:
            vectors = self._backbone.embed(self._images)
            if 0 < self._columns < vectors.shape[1]:
                vectors = vectors @ projection(vectors.shape[1], self._columns)
            self._out.extend(self._times, vectors)
            self._times, self._images = [], []


class Motion:
    """Fills one track with descriptions of the flow, and one with its mean magnitude."""

    def __init__(self, method: str, descriptions: Track, magnitudes: Track) -> None:
        self._estimate, self._clock = flow_estimator(method), Clock(FLOW_RATE)
        self._descriptions, self._magnitudes = descriptions, magnitudes
        self._previous: tuple[float, Image] | None = None

    def add(self, frame: Frame) -> None:
        if not self._clock.is_due(frame.time):
            return
        height, width = frame.image.shape[:2]
        scale = FLOW_SIDE / min(height, width)
        image = resized(grey(frame.image), round(width * scale), round(height * scale))
        if self._previous:
            time, before = self._previous
            velocity = self._estimate(before, image) / np.float32(FLOW_SIDE * (frame.time - time))
            self._record((time + frame.time) / 2, velocity)
        self._previous = frame.time, image

    def _record(self, time: float, velocity: Floats) -> None:
        """The velocity is in shorter sides of the frame a second."""
        magnitude = np.sqrt(velocity[..., 0] ** 2 + velocity[..., 1] ** 2).mean()
        self._descriptions.extend([time], describe_motion(velocity)[None])
        self._magnitudes.extend([time], magnitude.reshape(1, 1))

    def finish(self) -> None:
        if not self._magnitudes.columns:  # a clip too short for one field
            self._record(0, np.zeros((FLOW_SIDE, FLOW_SIDE, 2), np.float32))


@dataclass(frozen=True)
class Timing:
    frames: int
    fps: float  # rows a second
    drift: float  # seconds by which row / fps can miss a row's true time


def _save(file: Path, tracks: list[Track], times: Times) -> None:
    shape = len(times), sum(t.columns for t in tracks)
    with file.open("wb") as out:
        header = {"descr": "<f2", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(out, header)
        for start in range(0, len(times), BLOCK):
            block = np.hstack([t.at(times[start : start + BLOCK]) for t in tracks])
            out.write(block.astype("<f2").tobytes())


class Extractor:
    def __init__(self, settings: Extract, device: str) -> None:
        if settings.backbone == settings.flow == "none":
            raise UserError("backbone=none and flow=none leave no features; set one of them")
        self.settings = settings
        self._network = None if settings.backbone == "none" else load_backbone(settings, device)

    def write(self, video: Path, folder: Path) -> Timing:
        """Write features.npy, and motion.npy unless flow is off, into an empty folder."""
        cv2.setNumThreads(1)
        settings, magnitudes = self.settings, Track(folder / "magnitudes")
        parts: list[Part] = []
        tracks = []
        if self._network:
            tracks.append(Track(folder / "network"))
            parts.append(Appearance(self._network, settings, tracks[-1]))
        if settings.flow != "none":
            tracks.append(Track(folder / "descriptions", MOTION_SMOOTHING))
            parts.append(Motion(settings.flow, tracks[-1], magnitudes))

        with open_stream(video) as stream:
            stated_fps, stated_frames = nominal_fps(stream), stream.frames or None
        frame_times = array("d")
        frames = read_frames(video, max(settings.size, FLOW_SIDE))
        for frame in track(frames, video.name, stated_frames):
            frame_times.append(frame.time)
            for part in parts:
                part.add(frame)
        for part in parts:
            part.finish()

        times, fps = row_times(np.array(frame_times), stated_fps, settings)
        _save(folder / "features.npy", tracks, times)
        if magnitudes.columns:
            np.save(folder / "motion.npy", magnitudes.at(times)[:, 0])
        drift = np.abs(times - np.arange(len(times)) / fps).max()
        return Timing(len(frame_times), fps, float(drift))
