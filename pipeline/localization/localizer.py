"""A trained localiser: one network or, with late fusion, one for each stream."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from statistics import fmean, median_low
from typing import Self

import numpy as np
import torch

from pipeline.localization.config import MAX_STRIDE, USUAL_UPDATES, Config, Network
from pipeline.localization.detection import find_intervals, snippet_frames
from pipeline.localization.intervals import Interval
from pipeline.localization.negatives import frame_change, still_frames
from pipeline.localization.network import Cmcs
from pipeline.localization.training import Example, Modality, train_network
from pipeline.nn.devices import find_devices
from pipeline.nn.weights import restored, weights_of
from pipeline.segments import Floats
from pipeline.support.errors import UserError
from pipeline.support.model_files import Arrays
from pipeline.support.threads import one_thread

SNIPPETS_A_SECOND = 2  # about the paper's
FEWEST_SNIPPETS = 64  # that the chosen stride leaves of a typical recording
FEWEST_EPOCHS, MOST_EPOCHS = 50, 160
MAX_VALUES = 2**28  # that the layers hold for one recording


@dataclass(frozen=True)
class Recording:
    name: str
    features: Floats  # (frames, width)
    fps: float | None = None
    motion: Floats | None = None  # (frames,), from optical flow


@dataclass
class History:
    hard_negatives: int = 0
    curves: list[dict[int, float]] = field(default_factory=list)  # each network's loss by update

    @property
    def losses(self) -> dict[int, float]:
        return {at: fmean(curve[at] for curve in self.curves) for at in self.curves[0]}


def usual_fps(recordings: Sequence[Recording]) -> float | None:
    rates = [recording.fps for recording in recordings if recording.fps]
    return median_low(rates) if rates else None


def _choose_stride(recordings: Sequence[Recording]) -> int:
    by_rate = int((usual_fps(recordings) or 0) / SNIPPETS_A_SECOND + 0.5)
    by_length = median_low(len(r.features) for r in recordings) // FEWEST_SNIPPETS
    return max(1, min(by_rate, by_length, MAX_STRIDE))


def _choose_updates(recordings: int, batch: int) -> int:
    """A small set must not be learnt by heart, nor a large one barely seen."""
    epoch = max(1, recordings / batch)
    return round(min(max(USUAL_UPDATES, FEWEST_EPOCHS * epoch), MOST_EPOCHS * epoch))


def _check_size(recording: Recording, labels: int, config: Config) -> None:
    model, (frames, width) = config.model, recording.features.shape
    held = width + 4 * model.embedding + model.branches * (model.hidden + labels + 1)
    if frames // config.stride > MAX_VALUES // held:
        raise UserError(
            f"{recording.name} has {frames // config.stride:,} snippets, past this model's limit "
            f"of {MAX_VALUES // held:,}; split it, or train with a larger model.stride"
        )


def _statistics(recordings: Sequence[Recording]) -> tuple[Floats, Floats]:
    """Each feature's mean and standard deviation, one recording in memory at a time."""
    frames = sum(len(r.features) for r in recordings)
    mean = np.sum([r.features.sum(axis=0, dtype=float) for r in recordings], axis=0) / frames
    squares = np.sum([np.square(r.features - mean).sum(axis=0) for r in recordings], axis=0)
    scale = np.sqrt(squares / frames).astype(np.float32)
    return mean.astype(np.float32), np.where(scale > 1e-7 * np.abs(mean), scale, np.float32(1))


def _streams(mean: Floats, scale: Floats, model: Network) -> list[Modality]:
    if model.fusion != "early" and not 0 < (model.split or 0) < len(mean):
        raise UserError(
            f"model.fusion={model.fusion} needs two streams; set model.split to how many of the "
            f"{len(mean)} features belong to the first"
        )
    first, second = slice(model.split), slice(model.split, None)
    parts = {"early": [slice(None)], "late": [first, second], "first": [first], "second": [second]}
    return [Modality(part, mean[part], scale[part]) for part in parts[model.fusion]]


def _hard_negatives(recordings: Sequence[Recording], scale: Floats, label: int) -> list[Example]:
    negatives = []
    for r in recordings:
        motion = frame_change(r.features, scale) if r.motion is None else r.motion
        if len(frames := still_frames(motion, r.fps)):
            negatives.append(Example(r.features, [label], frames))
    return negatives


@dataclass(frozen=True)
class Localizer:
    labels: list[str]
    config: Config
    mean: Floats
    scale: Floats
    networks: list[Cmcs]

    @classmethod
    def train(
        cls, recordings: Sequence[Recording], tags: Sequence[Collection[str]], config: Config
    ) -> tuple[Self, History]:
        """A recording without tags is an example of the background."""
        labels = sorted({label for found in tags for label in found})
        numbers, background = {label: n for n, label in enumerate(labels)}, len(labels)
        stride = config.model.stride or _choose_stride(recordings)
        updates = config.train.updates or _choose_updates(len(recordings), config.train.batch)
        config = config.updated({"model.stride": stride, "train.updates": updates})
        for recording in recordings:
            _check_size(recording, len(labels), config)
        mean, scale = _statistics(recordings)
        examples = [
            Example(recording.features, [numbers[label] for label in found] or [background])
            for recording, found in zip(recordings, tags, strict=True)
        ]
        if config.train.hard_negatives:
            examples += _hard_negatives(recordings, scale, background)
        history, networks = History(len(examples) - len(recordings)), []
        device = find_devices(config.train.device)[0]
        with one_thread():
            for stream in _streams(mean, scale, config.model):
                network, curve = train_network(examples, len(labels), stream, config, device)
                networks.append(network.cpu())
                history.curves.append(curve)
        return cls(labels, config, mean, scale, networks), history

    def weights(self) -> Arrays:
        weights: Arrays = {"mean": self.mean, "scale": self.scale}
        for index, network in enumerate(self.networks):
            weights |= weights_of(network, f"{index}.")
        return weights

    @classmethod
    def from_weights(cls, labels: list[str], config: Config, weights: Arrays) -> Self:
        mean, scale = weights["mean"], weights["scale"]
        networks = [
            restored(partial(Cmcs, len(s.mean), len(labels), config.model), weights, "cpu", f"{n}.")
            for n, s in enumerate(_streams(mean, scale, config.model))
        ]
        return cls(labels, config, mean, scale, networks)

    def scores(self, features: Floats) -> tuple[Floats, Floats]:
        """The probability of each label in the recording, and (labels, snippets) over time."""
        snippets = features[snippet_frames(len(features), self.config.stride)]
        streams = _streams(self.mean, self.scale, self.config.model)
        outputs = [
            network(stream.batch([snippets], "cpu"))
            for network, stream in zip(self.networks, streams, strict=True)
        ]
        # Late fusion averages logits. Doubles keep confident scores apart.
        pooled = torch.stack([output.pooled[0] for output in outputs]).double().mean(0)
        average = torch.stack([output.average for output in outputs]).double().mean(0)
        return pooled.softmax(0)[:-1].numpy(), average.softmax(0)[:-1, : len(snippets)].numpy()

    def detect(self, recording: Recording) -> list[Interval]:
        """In order of time: in seconds, or in frames if the recording has no rate."""
        config, frames, rate = self.config, len(recording.features), recording.fps or 1
        _check_size(recording, len(self.labels), config)
        found = [
            Interval(recording.name, start / rate, end / rate, label, confidence)
            for label, presence, scores in zip(
                self.labels, *self.scores(recording.features), strict=True
            )
            if presence > config.detect.presence
            for start, end, confidence in find_intervals(
                scores, float(presence), frames, config.stride, config.detect
            )
        ]
        return sorted(found)
