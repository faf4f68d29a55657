"""HVQ as published (Spurio et al., AAAI 2025), with the release's settings."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, one_hot

from pipeline.nn.cuda_graphs import GraphedStep, padded
from pipeline.nn.layers import Linear
from pipeline.nn.mlp import Mlp, stored_widths
from pipeline.nn.training_loop import Optimiser, run_epochs, stepped
from pipeline.nn.weights import restored, to_tensor, weights_of
from pipeline.segmentation.methods.clustering import steps_by_time
from pipeline.segmentation.methods.hvq_paper.classifier import train_classifier
from pipeline.segmentation.methods.hvq_paper.config import HvqPaper
from pipeline.segmentation.methods.hvq_paper.quantiser import Quantiser, masked_mse
from pipeline.segmentation.methods.hvq_paper.tcn import TcnStage
from pipeline.segmentation.methods.method import (
    EpochHook,
    Fit,
    Scorer,
    Settings,
    Weights,
)
from pipeline.segmentation.scores import FrameScores
from pipeline.segments import Floats


class Autoencoder(nn.Module):
    def __init__(
        self, features: int, sizes: list[int], options: HvqPaper, generator: torch.Generator
    ) -> None:
        super().__init__()
        self.options, width = options, options.width

        def stages(inputs: int) -> nn.ModuleList:
            widths = [inputs, *[width] * (options.stages - 1)]
            return nn.ModuleList(TcnStage(n, width, options.depth, generator) for n in widths)

        self.encoder = stages(features)
        self.quantiser = Quantiser(sizes, width, options.codebook_decay)
        self.decoder = stages(width)
        self.output = Linear(width, features, generator)

    def encode(self, x: Tensor, mask: Tensor | None = None) -> Tensor:
        """(frames, features) → (frames, width)"""
        for stage in self.encoder:
            x = stage(x, mask)
        return x

    def forward(self, spare_rows: Tensor, frames: Tensor, mask: Tensor | None = None) -> Tensor:
        """The loss on one recording of unit-length frames."""
        x, commitment = self.quantiser(self.encode(frames, mask), mask, spare_rows)
        for stage in self.decoder:
            x = stage(x, mask)
        error = masked_mse(self.output(x), frames, mask)
        options = self.options
        return options.commitment_weight * commitment + options.reconstruction_weight * error


class Recording(NamedTuple):
    frames: Tensor  # (frames, features), each of unit length
    spare_rows: Tensor  # (levels, codes): the frames that replace dead codes


class Training(GraphedStep):
    """One step function for both devices; on a GPU it runs padded, from a CUDA graph."""

    def __init__(self, network: Autoencoder) -> None:
        options = network.options
        rate = stepped(options.learning_rate)
        self.optimiser = optimiser = Optimiser(network, rate, "adamw", options.weight_decay)
        super().__init__(lambda *inputs: optimiser.step([network(*inputs)]))

    def update(self, recording: Recording) -> Tensor:
        frames, spare_rows = recording
        return self(spare_rows, frames) if frames.is_cpu else self(spare_rows, *padded(frames))


def _unit_frames(features: Floats, device: str) -> Tensor:
    return normalize(to_tensor(features, device))


def fit(sequences: Sequence[Floats], settings: Settings[HvqPaper], on_epoch: EpochHook) -> Fit:
    device, sizes = settings.device, settings.sizes
    generator = torch.Generator().manual_seed(settings.seed)
    recordings = [_unit_frames(features, device) for features in sequences]
    network = Autoencoder(recordings[0].shape[1], sizes, settings.options, generator).to(device)
    with torch.no_grad():
        network.quantiser.start(network.encode(recordings[0]), settings.seed)

    def batches(epoch: int) -> Iterator[Recording]:
        shape = len(sizes), sizes[0]
        spare_rows = [torch.randint(len(x), shape, generator=generator) for x in recordings]
        return map(Recording, recordings, torch.stack(spare_rows).to(device))

    losses = []
    with Training(network) as training:
        for loss in run_epochs(training.optimiser, training.update, batches, settings.epochs):
            losses.append(loss)
            on_epoch(lambda: _snapshot(network, recordings).fit)

    fitted, embeddings, steps = _snapshot(network, recordings)
    fitted.losses = losses
    if settings.params["train.classifier"]:
        examples = torch.cat(embeddings), torch.cat(steps)
        classifier = train_classifier(*examples, settings.steps, generator)
        fitted.weights |= weights_of(classifier, "classifier.")
    return fitted


class Snapshot(NamedTuple):
    fit: Fit  # with its steps numbered by time
    embeddings: list[Tensor]  # (frames, width) for each recording
    steps: list[Tensor]  # (frames,) for each recording


@torch.no_grad()
def _snapshot(network: Autoencoder, recordings: list[Tensor]) -> Snapshot:
    quantiser = network.quantiser
    embeddings = [network.encode(frames) for frames in recordings]
    parents = quantiser.hierarchy()[:, -1]
    coarse = [parents[quantiser.levels[0].nearest(embedding)] for embedding in embeddings]
    order = steps_by_time(
        [steps.cpu().numpy() for steps in coarse], len(quantiser.levels[-1].codes)
    )

    # Reordering the coarsest codebook itself keeps codes and score columns in step.
    weights = weights_of(network)
    for name in ("codes", "counts"):
        key = f"quantiser.codebooks.{len(quantiser.levels) - 1}.{name}"
        weights[key] = weights[key][order]
    hierarchy = _network(weights, "cpu").quantiser.hierarchy().numpy()
    number = torch.from_numpy(np.argsort(order)).to(parents.device)
    numbered = [number[steps] for steps in coarse]
    return Snapshot(Fit(weights, hierarchy, ordered=True), embeddings, numbered)


def _network(weights: Weights, device: str) -> Autoencoder:
    levels = sum(name.endswith(".codes") for name in weights)
    sizes = [len(weights[f"quantiser.codebooks.{level}.codes"]) for level in range(levels)]
    features = len(weights["output.bias"])
    depth, width = weights["encoder.0.mix_bias"].shape
    stages = sum(name.startswith("encoder.") and name.endswith(".mix") for name in weights)
    shape = HvqPaper(width=width, depth=depth, stages=stages)
    return restored(lambda g: Autoencoder(features, sizes, shape, g), weights, device)


def scorer(weights: Weights, device: str) -> Scorer:
    network = _network(weights, device)
    levels = network.quantiser.levels
    fine, coarse = normalize(levels[0].codes), normalize(levels[-1].codes)
    children = one_hot(network.quantiser.hierarchy()[:, -1], len(coarse)).float()  # (fine, steps)
    classifier = None
    if any(name.startswith("classifier.") for name in weights):
        widths = stored_widths(weights, "classifier.")
        classifier = restored(lambda g: Mlp(widths, torch.relu, g), weights, device, "classifier.")

    def score(features: Floats) -> FrameScores:
        embedding = network.encode(_unit_frames(features, device))
        codes = levels[0].nearest(embedding)
        if classifier:
            logits = classifier(embedding)
        else:
            present = children * (torch.bincount(codes, minlength=len(fine)) > 0)[:, None]
            mean_child = (present / present.sum(dim=0).clamp(min=1)).T @ fine
            logits = fine[codes] @ coarse.T + normalize(embedding) @ mean_child.T
        return FrameScores(logits.log_softmax(dim=1).cpu().numpy(), codes.cpu().numpy())

    return score
