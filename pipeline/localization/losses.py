"""The three losses of CMCS, each with one value per recording."""

from itertools import combinations

import torch
from torch import Tensor

from pipeline.localization.batches import Batch
from pipeline.localization.config import LocalizerTraining
from pipeline.localization.network import Output

EPSILON = 1e-6


def classification_loss(pooled: Tensor, tags: Tensor) -> Tensor:
    """`tags` is multi-hot, (recordings, classes)."""
    return -(tags * pooled.log_softmax(1)).sum(1) / tags.sum(1)


def diversity_loss(branches: Tensor, batch: Batch) -> Tensor:
    """The mean cosine, along time, between two branches' scores for a class."""
    scores = (branches.softmax(1) * batch.mask).unbind()
    # A score that underflows to zero would give the root an infinite slope.
    norms = [batch.total(score * score).clamp(min=1e-20).sqrt() for score in scores]
    cosines = [
        batch.total(scores[i] * scores[j]) / (norms[i] * norms[j] + EPSILON)
        for i, j in combinations(range(len(scores)), 2)
    ]
    return torch.stack(cosines).mean((0, 1))


def norm_loss(branches: Tensor, batch: Batch) -> Tensor:
    """How far the branches' mean absolute logits for a class lie apart."""
    sizes = batch.total(branches.abs()) / batch.total(batch.mask)
    return (sizes - sizes.mean(0)).abs().mean((0, 1))


def total_loss(output: Output, batch: Batch, tags: Tensor, weights: LocalizerTraining) -> Tensor:
    loss = classification_loss(output.pooled, tags)
    for weight, term in ((weights.diversity, diversity_loss), (weights.norm, norm_loss)):
        if weight and len(output.branches) > 1:
            loss = loss + weight * term(output.branches, batch)
    return loss
