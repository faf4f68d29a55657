"""ASOT (Xu and Gould, CVPR 2024): an MLP trained on the plans of optimal transport."""

from collections.abc import Sequence
from dataclasses import fields

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from pipeline.nn.cuda_graphs import GraphedStep
from pipeline.nn.mlp import Mlp, stored_widths
from pipeline.nn.training_loop import Optimiser, run_epochs, stepped
from pipeline.nn.weights import restored, to_tensor, weights_of
from pipeline.segmentation.decoding.config import Transport
from pipeline.segmentation.decoding.transport import transport_plan
from pipeline.segmentation.methods.asot.config import Asot
from pipeline.segmentation.methods.clustering import kmeans_centres, standardised, thinned
from pipeline.segmentation.methods.method import (
    EpochHook,
    Fit,
    Scorer,
    Settings,
    Weights,
    best_of,
    flat_hierarchy,
)
from pipeline.segmentation.scores import FrameScores
from pipeline.segments import Floats

BATCH, FRAMES = 2, 256
FORMER_TEMPERATURE = np.array([0.1])  # of stored models that record none


class Clusters(nn.Module):
    def __init__(self, widths: list[int], steps: int, generator: torch.Generator) -> None:
        super().__init__()
        self.mlp = Mlp(widths, torch.relu, generator)
        self.centres = nn.Parameter(torch.zeros(steps, widths[-1]))

    def embed(self, frames: Tensor) -> Tensor:
        return normalize(self.mlp(frames), dim=-1)

    def forward(self, frames: Tensor) -> Tensor:
        """(..., frames, features) → (..., frames, steps): cosines to the centres."""
        return self.embed(frames) @ self.centres.T

    @torch.no_grad()
    def renormalise(self) -> None:
        self.centres.copy_(normalize(self.centres))


def _scaled(features: Floats, device: str) -> Tensor:
    return to_tensor(standardised(features) / np.sqrt(features.shape[1]), device)


class JoinedRecordings:
    """All recordings end to end on the device, so that one index fetches a batch."""

    def __init__(self, sequences: Sequence[Floats], device: str) -> None:
        self.lengths = torch.tensor([len(features) for features in sequences])
        self.starts = self.lengths.cumsum(0) - self.lengths
        self.frames = torch.empty(int(self.lengths.sum()), sequences[0].shape[1], device=device)
        for rows, features in zip(self.frames.split(self.lengths.tolist()), sequences, strict=True):
            rows.copy_(_scaled(features, "cpu"))

    def draw(self, recordings: Tensor, generator: torch.Generator) -> Tensor:
        """(recordings, FRAMES) rows: one from each of a recording's equal slices."""
        jitter = torch.rand(len(recordings), FRAMES, generator=generator, dtype=torch.float64)
        rows = ((torch.arange(FRAMES) + jitter) * self.lengths[recordings, None] / FRAMES).long()
        return (self.starts[recordings, None] + rows).to(self.frames.device)


def fit(sequences: Sequence[Floats], settings: Settings[Asot], on_epoch: EpochHook) -> Fit:
    options, count = settings.options, len(sequences)
    transport = Transport(*(getattr(options, weight.name) for weight in fields(Transport)))
    generator = torch.Generator().manual_seed(settings.seed)
    corpus = JoinedRecordings(sequences, settings.device)
    widths = [sequences[0].shape[1], *[options.width] * options.depth, options.embedding]
    network = Clusters(widths, settings.steps, generator).to(settings.device)
    with torch.no_grad():
        drawn = (
            network.embed(corpus.frames[rows]).cpu().numpy()
            for rows in corpus.draw(torch.arange(count), generator)
        )
        centres = kmeans_centres(thinned(drawn, FRAMES * count), settings.steps, settings.seed, 1)
        network.centres.copy_(torch.from_numpy(centres))

    losses: list[float] = []

    def snapshot() -> Fit:
        hierarchy = flat_hierarchy(settings.steps)
        weights = weights_of(network) | {"temperature": np.array([options.temperature])}
        return Fit(weights, hierarchy, temperature=options.temperature, losses=losses)

    optimiser = Optimiser(network, stepped(options.learning_rate), decay=options.weight_decay)

    def step(rows: Tensor) -> Tensor:
        cosines = network(corpus.frames[rows])
        plans = transport_plan(1 - cosines.detach(), transport, torch).float()
        log_probabilities = (cosines / options.temperature).log_softmax(dim=-1)
        loss = optimiser.step([-(plans * log_probabilities).sum(dim=-1).mean()])
        network.renormalise()
        return loss

    def batches(epoch: int) -> Sequence[Tensor]:
        return corpus.draw(torch.randperm(count, generator=generator), generator).split(BATCH)

    network.renormalise()
    with GraphedStep(step) as update:
        for loss in run_epochs(optimiser, update, batches, settings.epochs):
            losses.append(loss)
            on_epoch(snapshot)
    return snapshot()


def scorer(weights: Weights, device: str) -> Scorer:
    temperature = float(weights.get("temperature", FORMER_TEMPERATURE)[0])
    widths, steps = stored_widths(weights, "mlp."), len(weights["centres"])
    network = restored(lambda generator: Clusters(widths, steps, generator), weights, device)

    def score(features: Floats) -> FrameScores:
        return best_of((network(_scaled(features, device)).cpu().numpy() - 1) / temperature)

    return score
