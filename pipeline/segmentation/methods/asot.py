"""ASOT (Xu and Gould, CVPR 2024): an MLP trained on the plans of optimal transport."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from pipeline.nn.mlp import Mlp
from pipeline.nn.training_loop import Optimiser, run_epochs, stepped
from pipeline.nn.weights import restored, to_tensor, weights_of
from pipeline.segmentation.decoding.transport import PRESETS, transport_plan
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

HIDDEN, EMBEDDING = 128, 40
BATCH, FRAMES = 2, 256
TEMPERATURE = 0.1
RATE, DECAY = 1e-3, 1e-4


class Clusters(nn.Module):
    def __init__(self, features: int, steps: int, generator: torch.Generator) -> None:
        super().__init__()
        self.mlp = Mlp([features, HIDDEN, EMBEDDING], torch.relu, generator)
        self.centres = nn.Parameter(torch.zeros(steps, EMBEDDING))

    def embed(self, frames: Tensor) -> Tensor:
        return normalize(self.mlp(frames), dim=-1)

    def forward(self, frames: Tensor) -> Tensor:
        """Cosines between frames and centres."""
        return self.embed(frames) @ self.centres.T

    @torch.no_grad()
    def renormalise(self) -> None:
        self.centres.copy_(normalize(self.centres))


def _scaled(features: Floats, device: str) -> Tensor:
    return to_tensor(standardised(features) / np.sqrt(features.shape[1]), device)


def _draw(frames: Tensor, generator: torch.Generator) -> Tensor:
    """One frame from each of equal slices."""
    offsets = torch.arange(FRAMES) + torch.rand(FRAMES, generator=generator, dtype=torch.float64)
    return frames[(offsets * len(frames) / FRAMES).long()]


def fit(sequences: Sequence[Floats], settings: Settings, on_epoch: EpochHook) -> Fit:
    preset = PRESETS[settings.asot_preset]
    generator = torch.Generator().manual_seed(settings.seed)
    recordings = [_scaled(features, settings.device) for features in sequences]
    network = Clusters(recordings[0].shape[1], settings.steps, generator).to(settings.device)
    with torch.no_grad():
        drawn = (network.embed(_draw(frames, generator)).cpu().numpy() for frames in recordings)
        centres = kmeans_centres(
            thinned(drawn, FRAMES * len(recordings)), settings.steps, settings.seed, 1
        )
        network.centres.copy_(torch.from_numpy(centres))

    losses: list[float] = []

    def snapshot() -> Fit:
        hierarchy = flat_hierarchy(settings.steps)
        return Fit(weights_of(network), hierarchy, temperature=TEMPERATURE, losses=losses)

    optimiser = Optimiser(network, stepped(RATE), decay=DECAY)

    def update(batch: Tensor) -> Tensor:
        cosines = network(torch.stack([_draw(recordings[i], generator) for i in batch]))
        costs = 1 - cosines.detach().cpu().numpy()
        plans = np.stack([transport_plan(cost, preset.training) for cost in costs])
        log_probabilities = (cosines / TEMPERATURE).log_softmax(dim=-1)
        agreement = (to_tensor(plans, settings.device) * log_probabilities).sum(dim=-1).mean()
        loss = optimiser.step([-agreement])
        network.renormalise()
        return loss

    def batches(epoch: int) -> Sequence[Tensor]:
        return torch.randperm(len(recordings), generator=generator).split(BATCH)

    network.renormalise()
    for loss in run_epochs(optimiser, update, batches, settings.epochs or preset.epochs):
        losses.append(loss)
        on_epoch(snapshot)
    return snapshot()


def scorer(weights: Weights, device: str) -> Scorer:
    width, steps = len(weights["mlp.layers.0.weight"]), len(weights["centres"])
    network = restored(lambda generator: Clusters(width, steps, generator), weights, device)

    def score(features: Floats) -> FrameScores:
        return best_of((network(_scaled(features, device)).cpu().numpy() - 1) / TEMPERATURE)

    return score
