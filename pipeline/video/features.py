"""One video's features. Each part watches the frames go by and fills a track at its own rate."""

from array import array
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np
import torch

from pipeline.data.time_axis import TimeAxis
from pipeline.segments import Floats
from pipeline.support.console import track
from pipeline.support.errors import UserError
from pipeline.video.backbones import Backbone, load_backbone
from pipeline.video.clip_features import ClipFeatures, load_video_network
from pipeline.video.config import FAMILIES, Extract
from pipeline.video.files import with_model
from pipeline.video.flow import flow_estimator, grey
from pipeline.video.motion import describe_motion, where_changed
from pipeline.video.reading import (
    MAX_THREADS,
    Clock,
    Frame,
    Image,
    nominal_fps,
    open_stream,
    read_frames,
    scaled,
)
from pipeline.video.rows import Times, row_times
from pipeline.video.streams.model import Classifier
from pipeline.video.streams.moments import source_side
from pipeline.video.track import Track

FLOW_SIDE = 160
FLOW_RATE = 12.5  # fields a second: over a single frame, slow motion is lost in the noise
MOTION_SMOOTHING = 3.0  # fields
# Methods weigh all columns alike, so appearance gets no more of them than motion has.
APPEARANCE_COLUMNS = 96
BLOCK = 1024  # rows written at a time


class Part(Protocol):
    def add(self, frame: Frame) -> None: ...

    def finish(self) -> None: ...


class Appearance:
    """Batches go to threads while decoding goes on. Each uses one core, so results never vary."""

    def __init__(self, backbone: Backbone, rate: float, out: Track, threads: int) -> None:
        self._backbone, self._clock, self._out = backbone, Clock(rate), out
        self._threads = threads
        self._pool = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,))
        self._running: deque[tuple[list[float], Future[Floats]]] = deque()
        self._times: list[float] = []
        self._images: list[Image] = []

    def add(self, frame: Frame) -> None:
        if self._clock.is_due(frame.time):
            self._times.append(frame.time)
            self._images.append(frame.image)
        if len(self._images) == self._backbone.batch:
            self._submit(leave_running=self._threads)

    def finish(self) -> None:
        self._submit(leave_running=0)
        self._pool.shutdown()

    def _submit(self, leave_running: int) -> None:
        if self._images:
            self._running.append(
                (self._times, self._pool.submit(self._backbone.embed, self._images))
            )
            self._times, self._images = [], []
        while len(self._running) > leave_running:
            times, vectors = self._running.popleft()
            self._out.extend(times, vectors.result())


class Motion:
    """Fills one track with descriptions of the flow, and one with its mean magnitude."""

    def __init__(self, method: str, descriptions: Track, magnitudes: Track) -> None:
        self._estimate, self._clock = flow_estimator(method), Clock(FLOW_RATE)
        self._descriptions, self._magnitudes = descriptions, magnitudes
        self._previous: tuple[float, Image] | None = None

    def add(self, frame: Frame) -> None:
        if not self._clock.is_due(frame.time):
            return
        image = scaled(grey(frame.image), FLOW_SIDE)
        if self._previous:
            time, before = self._previous
            velocity = self._estimate(before, image) / np.float32(FLOW_SIDE * (frame.time - time))
            self._record((time + frame.time) / 2, velocity, where_changed(velocity, before, image))
        self._previous = frame.time, image

    def _record(self, time: float, velocity: Floats, visible: Floats) -> None:
        """The velocity is in shorter sides of the frame a second."""
        magnitude = np.sqrt(velocity[..., 0] ** 2 + velocity[..., 1] ** 2).mean()
        self._descriptions.extend([time], describe_motion(visible)[None])
        self._magnitudes.extend([time], magnitude.reshape(1, 1))

    def finish(self) -> None:
        if not self._magnitudes.columns:  # a clip too short for one field
            still = np.zeros((FLOW_SIDE, FLOW_SIDE, 2), np.float32)
            self._record(0, still, still)


@dataclass(frozen=True)
class Timing:
    frames: int
    axis: TimeAxis  # of the rows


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
        self.settings = settings = with_model(settings)
        self._network: Backbone | Classifier | None = None
        if settings.backbone in FAMILIES:
            self._network = load_video_network(settings, device)
        elif settings.backbone != "none":
            self._network = load_backbone(settings, device)

    def write(self, video: Path, folder: Path, threads: int = 1) -> Timing:
        """Write features.npy, and motion.npy unless flow is off, into an empty folder."""
        cv2.setNumThreads(1)
        threads = min(threads, MAX_THREADS)
        settings, magnitudes = self.settings, Track(folder / "magnitudes")
        parts: list[Part] = []
        tracks, side = [], settings.size
        if isinstance(self._network, Backbone):
            tracks.append(Track(folder / "network", limit=settings.columns or APPEARANCE_COLUMNS))
            parts.append(Appearance(self._network, settings.rate, tracks[-1], threads))
        elif self._network:
            tracks.append(Track(folder / "network", limit=settings.columns))
            parts.append(ClipFeatures(self._network, settings.rate, tracks[-1]))
            side = source_side(self._network.design)
        if settings.flow != "none":
            descriptions = Track(folder / "descriptions", MOTION_SMOOTHING)
            parts.append(Motion(settings.flow, descriptions, magnitudes))
            if settings.backbone not in FAMILIES:  # which have a flow stream of their own
                tracks.append(descriptions)

        with open_stream(video) as stream:
            stated_fps, stated_frames = nominal_fps(stream), stream.frames or None
        frame_times = array("d")
        frames = read_frames(video, max(side, FLOW_SIDE), threads)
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
        return Timing(len(frame_times), TimeAxis.from_times(times, fps))
