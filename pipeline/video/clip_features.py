"""Features from two-stream and I3D networks: a window slides over the video as it streams."""

from collections import deque
from pathlib import Path

import numpy as np
import torch

from pipeline.segments import Floats
from pipeline.support.errors import UserError
from pipeline.video.config import Extract
from pipeline.video.flow import from_levels
from pipeline.video.reading import Frame, Image
from pipeline.video.streams.design import Design
from pipeline.video.streams.inputs import stream_input, views
from pipeline.video.streams.model import Classifier, load_classifier
from pipeline.video.streams.moments import Moment, Resampler
from pipeline.video.streams.networks import StreamNetwork
from pipeline.video.track import Track

GPU_BATCH = 16


def load_video_network(settings: Extract, device: str) -> Classifier:
    """The model that `weights` names, or else ResNet-18 from ImageNet in both streams."""
    if settings.weights:
        model = load_classifier(Path(settings.weights))
    else:
        values = {"family": settings.backbone, "size": max(64, min(448, settings.size))}
        values |= {"rgb_network": "resnet18", "flow_network": "resnet18"}
        design = Design().updated(values).completed()
        model = Classifier(
            design, {n: StreamNetwork(design, n, imagenet=True) for n in design.stream_names}, {}
        )
    if settings.flow != "none":
        model.design = model.design.updated({"flow": settings.flow})
    elif "rgb" in model.streams:
        model.design = model.design.updated({"streams": "rgb"})
    else:
        raise UserError(f"{settings.weights} has only a flow stream; leave extract.flow on")
    return model.to(device)


class Window:
    """The latest moments of a video, as a clip that counts frames from the video's start."""

    def __init__(self, length: int) -> None:
        self._moments: deque[Moment] = deque(maxlen=length)
        self.frames = 0

    def add(self, moment: Moment) -> None:
        _ = moment.image  # made now, so that no full-size frame waits here
        self._moments.append(moment)
        self.frames += 1

    def image(self, index: int) -> Image:
        return self._moments[index - self.frames].image

    def field(self, index: int, backward: bool) -> Floats:
        return from_levels(self._moments[index - self.frames].fields[backward])


class ClipFeatures:
    def __init__(self, model: Classifier, rate: float, out: Track) -> None:
        self._design, self._out = model.design, out
        self._streams = [model.streams[name] for name in model.design.stream_names]
        self._device = next(self._streams[0].parameters()).device
        self._resampler, self._window = Resampler(model.design), Window(model.design.frames + 2)
        self._hop, self._centre = max(1, round(model.design.fps / rate)), 0
        self._times: list[float] = []
        self._inputs: list[list[Floats]] = []

    def add(self, frame: Frame) -> None:
        for moment in self._resampler.moments(frame):
            self._window.add(moment)
            if self._centre + (self._design.frames + 1) // 2 < self._window.frames:
                self._cut()

    def finish(self) -> None:
        while self._centre < self._window.frames:
            self._cut()
        self._embed()

    def _cut(self) -> None:
        design, inputs = self._design, []
        for name in design.stream_names:
            whole = stream_input(self._window, name, self._centre, design.frames, design)
            inputs.append(views(whole, name, design, every=False))
        self._inputs.append(inputs)
        self._times.append(self._centre / design.fps)
        self._centre += self._hop
        if self._device.type == "cpu" or len(self._inputs) == GPU_BATCH:
            self._embed()

    @torch.inference_mode()
    def _embed(self) -> None:
        if self._inputs:
            batches = (np.concatenate(batch) for batch in zip(*self._inputs, strict=True))
            features = [
                stream.features(torch.from_numpy(batch).to(self._device))
                for stream, batch in zip(self._streams, batches, strict=True)
            ]
            self._out.extend(self._times, torch.cat(features, 1).cpu().numpy())
            self._times, self._inputs = [], []
