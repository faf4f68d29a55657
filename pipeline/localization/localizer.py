"""A trained localiser: CMCS, with a network for each modality, and the HMM that smooths it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from statistics import fmean
from typing import NamedTuple, Self

import numpy as np
import torch
from scipy.special import softmax

from pipeline.localization.batches import Batch
from pipeline.localization.config import LocalizeConfig
from pipeline.localization.detection import above_mean, around_peaks
from pipeline.localization.examples import Example, RecordingFeatures
from pipeline.localization.intervals import Interval
from pipeline.localization.network import Cmcs
from pipeline.localization.preparation import (
    check_size,
    choose_stride,
    choose_updates,
    hard_negatives,
    modalities,
    statistics,
)
from pipeline.localization.smoothing import Smoother, enough_examples, tells_tags_apart
from pipeline.localization.snippets import snippet_frames, usual_duration
from pipeline.localization.training import train_network
from pipeline.nn.devices import find_devices
from pipeline.nn.weights import restored, weights_of
from pipeline.segments import Floats
from pipeline.support.model_files import Arrays
from pipeline.support.threads import one_thread


class Logits(NamedTuple):
    """CMCS's. The last class is the background."""

    pooled: Floats  # (classes,)
    snippets: Floats  # (classes, snippets)


class Scores(NamedTuple):
    presence: Floats  # (labels,): the probability that each is in the recording
    snippets: Floats  # (labels, snippets): and that it is going on


@dataclass
class History:
    hard_negatives: int = 0
    curves: list[dict[int, float]] = field(default_factory=list)  # each network's loss by update

    @property
    def losses(self) -> dict[int, float]:
        return {at: fmean(curve[at] for curve in self.curves) for at in self.curves[0]}


@dataclass(frozen=True)
class Localizer:
    labels: list[str]
    config: LocalizeConfig
    mean: Floats
    scale: Floats
    networks: list[Cmcs]
    smoother: Smoother | None = None

    @classmethod
    def train(
        cls,
        recordings: Sequence[RecordingFeatures],
        tags: Sequence[Collection[str]],
        config: LocalizeConfig,
    ) -> tuple[Self, History]:
        """A recording without tags is an example of the background."""
        labels = sorted({label for found in tags for label in found})
        numbers, background = {label: n for n, label in enumerate(labels)}, len(labels)
        stride = config.model.stride or choose_stride(recordings)
        updates = config.train.updates or choose_updates(tags, config.train.batch)
        config = config.updated({"model.stride": stride, "train.updates": updates})
        for recording in recordings:
            check_size(recording, len(labels), config)
        mean, scale = statistics(recordings)
        examples = [
            Example(recording.features, [numbers[label] for label in found] or [background])
            for recording, found in zip(recordings, tags, strict=True)
        ]
        if config.train.hard_negatives:
            examples += hard_negatives(recordings, scale, background)
        history, networks = History(len(examples) - len(recordings)), []
        device = find_devices(config.train.device)[0]
        with one_thread():
            for modality in modalities(mean, scale, config.model):
                network, curve = train_network(examples, len(labels), modality, config, device)
                networks.append(network.cpu())
                history.curves.append(curve)
            return cls(labels, config, mean, scale, networks)._with_smoother(examples), history

    def _settled(self, actions: Sequence[Example]) -> LocalizeConfig:
        """With the network's weight and the actions' duration, from the tagged recordings."""
        config = self.config

        def scores() -> Iterator[Floats]:  # one recording's at a time, since they may be many
            return (softmax(self.logits(e.features).snippets, axis=0) for e in actions)

        if config.model.network_weight is None:
            sound = tells_tags_apart(scores(), [example.classes for example in actions])
            config = config.updated({"model.network_weight": int(sound)})
        if config.model.duration is None:
            share = float(np.median([e.length / len(e.classes) for e in actions])) / config.stride
            snippets = usual_duration(scores(), share) if config.network_weight else round(share)
            config = config.updated({"model.duration": max(1, snippets) * config.stride})
        return config

    def _with_smoother(self, examples: Sequence[Example]) -> Self:
        config, classes = self.config, len(self.labels) + 1
        examples = enough_examples(examples, classes, config.stride, config.seed)
        config = self._settled([e for e in examples if len(self.labels) not in e.classes])
        factors = np.zeros_like(self.scale)
        for modality in modalities(self.mean, self.scale, config.model):
            factors[modality.columns] = 1 / modality.scale
        smoother = Smoother.train(
            examples, classes, self.mean, factors, config.stride, config.duration
        )
        return replace(self, config=config, smoother=smoother)

    def weights(self) -> Arrays:
        weights: Arrays = {"mean": self.mean, "scale": self.scale}
        for index, network in enumerate(self.networks):
            weights |= weights_of(network, f"{index}.")
        return weights | (self.smoother.arrays() if self.smoother else {})

    @classmethod
    def from_weights(cls, labels: list[str], config: LocalizeConfig, weights: Arrays) -> Self:
        mean, scale = weights["mean"], weights["scale"]
        networks = [
            restored(partial(Cmcs, len(s.mean), len(labels), config.model), weights, "cpu", f"{n}.")
            for n, s in enumerate(modalities(mean, scale, config.model))
        ]
        return cls(labels, config, mean, scale, networks, Smoother.from_arrays(weights))

    def logits(self, features: Floats) -> Logits:
        snippets = features[snippet_frames(len(features), self.config.stride)]
        parts = modalities(self.mean, self.scale, self.config.model)
        outputs = [
            network(Batch.of([modality.standardised(snippets)], "cpu"))
            for network, modality in zip(self.networks, parts, strict=True)
        ]
        # Late fusion averages logits. Doubles keep confident scores apart.
        pooled = torch.stack([output.pooled[0] for output in outputs]).double().mean(0)
        average = torch.stack([output.average for output in outputs]).double().mean(0)
        return Logits(pooled.numpy(), average[:, : len(snippets)].numpy())

    def scores(self, recording: RecordingFeatures) -> Scores:
        config = self.config
        check_size(recording, len(self.labels), config)
        logits = self.logits(recording.features)
        if config.detect.method == "threshold":
            return Scores(softmax(logits.pooled)[:-1], softmax(logits.snippets, axis=0)[:-1])
        assert self.smoother
        snippets = self.smoother.scores(recording.features, logits.snippets, self.mean, config)[:-1]
        return Scores(snippets.max(axis=1), snippets)

    def detect(self, recording: RecordingFeatures, scores: Scores | None = None) -> list[Interval]:
        """In order of time: in seconds, or in frames if the recording has no rate."""
        config, frames, axis = self.config, len(recording.features), recording.axis
        found, detect = [], config.detect.completed()
        for label, presence, curve in zip(
            self.labels, *(scores or self.scores(recording)), strict=True
        ):
            if presence <= detect.presence:
                continue
            if detect.method == "threshold":
                own = above_mean(curve, presence, frames, config.stride, detect)
            else:
                own = around_peaks(curve, config.duration, frames, config.stride, detect)
            found += [(label, detection) for detection in own]
        starts = axis.seconds([detection.start for _, detection in found]).tolist()
        ends = axis.stop_seconds([detection.end for _, detection in found]).tolist()
        return sorted(
            Interval(recording.name, start, end, label, detection.confidence)
            for (label, detection), start, end in zip(found, starts, ends, strict=True)
        )
