"""HVQ as published (Spurio et al., AAAI 2025), with the release's settings."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize, one_hot

from pipeline.nn.cuda_graphs import PaddedStep, Recording
from pipeline.nn.layers import Linear
from pipeline.nn.mlp import Mlp, train_mlp
from pipeline.nn.training_loop import Optimiser, run_epochs, stepped
from pipeline.nn.weights import restored, to_tensor, weights_of
from pipeline.segmentation.methods.hvq_paper.narrow_product import WIDTH
from pipeline.segmentation.methods.hvq_paper.quantiser import Quantiser, masked_mse
from pipeline.segmentation.methods.hvq_paper.tcn import Stage
from pipeline.segmentation.methods.method import (
    EpochHook,
    Fit,
    Scorer,
    Settings,
    Weights,
    time_order,
)
from pipeline.segmentation.scores import FrameScores
from pipeline.segments import Floats

LAYERS = 10
RECONSTRUCTION = 0.002
EPOCHS, RATE, DECAY = 20, 1e-3, 1e-4
CLASSIFIER_WIDTH = 64
CLASSIFIER_EPOCHS, CLASSIFIER_RATE, CLASSIFIER_DECAY = 15, 1e-5, 1e-2


class Autoencoder(nn.Module):
    def __init__(self, features: int, sizes: list[int], generator: torch.Generator) -> None:
        super().__init__()
        self.encoder = nn.ModuleList(Stage(n, LAYERS, generator) for n in (features, WIDTH))
        self.quantiser = Quantiser(sizes, WIDTH)
        self.decoder = nn.ModuleList(Stage(WIDTH, LAYERS, generator) for _ in range(2))
        self.output = Linear(WIDTH, features, generator)

    def encode(self, x: Tensor, mask: Tensor | None = None) -> Tensor:
        for stage in self.encoder:
            x = stage(x, mask)
        return x

    def forward(self, frames: Tensor, mask: Tensor | None, spare_rows: Tensor) -> Tensor:
        """The loss on one recording of unit-length frames."""
        x, commitment = self.quantiser(self.encode(frames, mask), mask, spare_rows)
        for stage in self.decoder:
            x = stage(x, mask)
        return commitment + RECONSTRUCTION * masked_mse(self.output(x), frames, mask)


def training_step(
    network: Autoencoder, padded: bool
) -> tuple[Optimiser, Callable[[Recording], Tensor]]:
    """One step function for both devices; on a GPU it runs padded, from a CUDA graph."""
    optimiser = Optimiser(network, stepped(RATE), "adamw", DECAY)

    def step(frames: Tensor, mask: Tensor | None, spare_rows: Tensor) -> Tensor:
        return optimiser.step([network(frames, mask, spare_rows)])

    return optimiser, PaddedStep(step) if padded else lambda batch: step(batch[0], None, batch[1])


def _unit_frames(features: Floats, device: str) -> Tensor:
    return normalize(to_tensor(features, device))


def fit(sequences: Sequence[Floats], settings: Settings, on_epoch: EpochHook) -> Fit:
    device, sizes = settings.device, settings.sizes
    generator = torch.Generator().manual_seed(settings.seed)
    recordings = [_unit_frames(features, device) for features in sequences]
    network = Autoencoder(recordings[0].shape[1], sizes, generator).to(device)
    with torch.no_grad():
        network.quantiser.start(network.encode(recordings[0]), settings.seed)

    def batches(epoch: int) -> Iterator[Recording]:
        shape = len(sizes), sizes[0]
        spare_rows = [torch.randint(len(x), shape, generator=generator) for x in recordings]
        return zip(recordings, torch.stack(spare_rows).to(device), strict=True)

    optimiser, update = training_step(network, padded=device != "cpu")
    losses = []
    for loss in run_epochs(optimiser, update, batches, settings.epochs or EPOCHS):
        losses.append(loss)
        on_epoch(lambda: _snapshot(network, recordings)[0])

    fitted, embeddings, steps = _snapshot(network, recordings)
    fitted.losses = losses
    if settings.classifier:
        classifier = _classifier(settings.steps, generator).to(device)
        optimiser = Optimiser(classifier, stepped(CLASSIFIER_RATE), "adamw", CLASSIFIER_DECAY)
        examples = torch.cat(embeddings), torch.cat(steps)
        list(
            train_mlp(classifier, *examples, cross_entropy, optimiser, CLASSIFIER_EPOCHS, generator)
        )
        fitted.weights |= weights_of(classifier, "classifier.")
    return fitted


def _classifier(steps: int, generator: torch.Generator) -> Mlp:
    return Mlp([WIDTH, CLASSIFIER_WIDTH, steps], torch.relu, generator)


@torch.no_grad()
def _snapshot(
    network: Autoencoder, recordings: list[Tensor]
) -> tuple[Fit, list[Tensor], list[Tensor]]:
    """The model with its steps numbered by time, and each recording's embeddings and steps."""
    quantiser = network.quantiser
    embeddings = [network.encode(frames) for frames in recordings]
    parents = quantiser.hierarchy()[:, -1]
    coarse = [parents[quantiser.levels[0].nearest(embedding)] for embedding in embeddings]
    order = time_order([steps.cpu().numpy() for steps in coarse], len(quantiser.levels[-1].codes))

    # Reordering the coarsest codebook itself keeps codes and score columns in step.
    weights = weights_of(network)
    for name in ("codes", "counts"):
        key = f"quantiser.codebooks.{len(quantiser.levels) - 1}.{name}"
        weights[key] = weights[key][order]
    hierarchy = _network(weights, "cpu").quantiser.hierarchy().numpy()
    number = torch.from_numpy(np.argsort(order)).to(parents.device)
    return Fit(weights, hierarchy, ordered=True), embeddings, [number[steps] for steps in coarse]


def _network(weights: Weights, device: str) -> Autoencoder:
    levels = sum(name.endswith(".codes") for name in weights)
    sizes = [len(weights[f"quantiser.codebooks.{level}.codes"]) for level in range(levels)]
    features = len(weights["output.bias"])
    return restored(lambda generator: Autoencoder(features, sizes, generator), weights, device)


def scorer(weights: Weights, device: str) -> Scorer:
    network = _network(weights, device)
    levels = network.quantiser.levels
    fine, coarse = normalize(levels[0].codes), normalize(levels[-1].codes)
    children = one_hot(network.quantiser.hierarchy()[:, -1], len(coarse)).float()  # (fine, steps)
    classifier = None
    if any(name.startswith("classifier.") for name in weights):
        classifier = restored(lambda g: _classifier(len(coarse), g), weights, device, "classifier.")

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
