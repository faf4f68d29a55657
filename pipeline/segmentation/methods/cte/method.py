"""Continuous temporal embedding (Kukleva, Kuehne, Sener and Gall, CVPR 2019)."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from pipeline.nn.mlp import BATCH, Mlp, stored_widths, train_mlp
from pipeline.nn.training_loop import Optimiser, stepped
from pipeline.nn.weights import restored, to_tensor, weights_of
from pipeline.segmentation.methods.clustering import kmeans_centres, steps_by_time, thinned
from pipeline.segmentation.methods.cte.config import Cte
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

RIDGE = 1e-4  # of the embedding's variance; keeps a small cluster's covariance invertible


def _time_error(output: Tensor, times: Tensor) -> Tensor:
    return torch.nn.functional.mse_loss(output[:, 0].sigmoid(), times)


@torch.no_grad()
def _embed(network: Mlp, frames: Tensor) -> Floats:
    return network(frames, depth=-1).cpu().numpy().astype(np.float64)


def fit(sequences: Sequence[Floats], settings: Settings[Cte], on_epoch: EpochHook) -> Fit:
    generator = torch.Generator().manual_seed(settings.seed)
    frames = to_tensor(np.concatenate(sequences), settings.device)
    times = torch.cat([torch.arange(len(x)) / len(x) for x in sequences]).to(settings.device)
    recordings = frames.split([len(x) for x in sequences])
    options, epochs = settings.options, settings.epochs
    widths = [frames.shape[1], *[options.width] * options.depth, options.embedding, 1]
    network = Mlp(widths, torch.sigmoid, generator).to(settings.device)
    halfway = math.ceil(epochs / 2) * math.ceil(len(frames) / BATCH)
    optimiser = Optimiser(
        network, stepped(options.learning_rate, [halfway]), decay=options.weight_decay
    )
    losses = []
    for loss in train_mlp(network, frames, times, _time_error, optimiser, epochs, generator):
        losses.append(loss)
        on_epoch(lambda: _cluster(network, recordings, settings))
    fitted = _cluster(network, recordings, settings)
    fitted.losses = losses
    return fitted


def _cluster(network: Mlp, recordings: Sequence[Tensor], settings: Settings[Cte]) -> Fit:
    """A Gaussian for each k-means cluster of the embeddings, in time order."""
    embeddings = [_embed(network, frames) for frames in recordings]
    points = np.concatenate(embeddings)
    centres = kmeans_centres(thinned(embeddings, len(points)), settings.steps, settings.seed)
    assigned = [((centres**2).sum(axis=1) - 2 * e @ centres.T).argmin(axis=1) for e in embeddings]
    clusters = np.concatenate(assigned)
    ridge = (RIDGE * points.var(axis=0).mean() + 1e-12) * np.eye(points.shape[1])
    order = steps_by_time(assigned, settings.steps)
    whiteners = []
    for cluster in order:
        residuals = points[clusters == cluster] - centres[cluster]
        covariance = residuals.T @ residuals / max(1, len(residuals)) + ridge
        whiteners.append(np.linalg.cholesky(np.linalg.inv(covariance)))
    weights = weights_of(network) | {"means": centres[order], "whiteners": np.stack(whiteners)}
    return Fit(weights, flat_hierarchy(settings.steps), ordered=True)


def scorer(weights: Weights, device: str) -> Scorer:
    network = restored(lambda g: Mlp(stored_widths(weights), torch.sigmoid, g), weights, device)

    def score(features: Floats) -> FrameScores:
        embedding = _embed(network, to_tensor(features, device))
        log_densities = [
            np.log(whitener.diagonal()).sum()
            - (((embedding - mean) @ whitener) ** 2).sum(axis=1) / 2
            for mean, whitener in zip(weights["means"], weights["whiteners"], strict=True)
        ]
        return best_of(np.stack(log_densities, axis=1))

    return score
