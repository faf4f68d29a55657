"""The training loop of every network: an optimiser, and epochs of its updates."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, Literal, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.adam import adam
from torch.optim.adamw import adamw
from torch.optim.sgd import sgd

from pipeline.support.console import track
from pipeline.support.errors import UserError

Batch = TypeVar("Batch")
Rate = Callable[[int], float]  # the learning rate, by the number of updates made

CURVE_POINTS = 100
ADAM: dict[str, Any] = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "amsgrad": False, "fused": True}
SGD: dict[str, Any] = {"momentum": 0.9, "dampening": 0, "nesterov": False}


def stepped(rate: float, drops: Sequence[int] = ()) -> Rate:
    """A rate that falls to a tenth at each of these updates."""
    return lambda done: rate * 0.1 ** sum(done >= drop for drop in drops)


class Optimiser:
    """Calls torch.optim's functions. Its classes import the compiler, which takes over a second."""

    def __init__(
        self,
        network: nn.Module,
        rate: Rate,
        rule: Literal["adam", "adamw", "sgd"] = "adam",
        decay: float = 0,
        max_norm: float | None = None,
    ) -> None:
        self.weights = [weight for weight in network.parameters() if weight.requires_grad]
        self._rate, self._rule, self._decay, self._max_norm = rate, rule, decay, max_norm
        self._moments = [
            (torch.zeros_like(weight), torch.zeros_like(weight), weight.new_zeros(()))
            for weight in self.weights
        ]
        self._updates = 0

    def step(self, losses: Iterable[Tensor]) -> Tensor:
        """One update on the sum of the losses, which is returned.

        Each one's graph is freed before the next is asked for, so a generator bounds the memory.
        """
        for weight in self.weights:
            weight.grad = None
        total = self.weights[0].new_zeros(())
        for loss in losses:
            loss.backward()
            total += loss.detach()
        if self._max_norm:
            nn.utils.clip_grad_norm_(self.weights, self._max_norm)
        self._move()
        return total

    @torch.no_grad()
    def _move(self) -> None:
        reached = [
            (weight, weight.grad, *moments)
            for weight, moments in zip(self.weights, self._moments, strict=True)
            if weight.grad is not None
        ]
        weights, gradients, means, squares, counts = map(list, zip(*reached, strict=True))
        settings: dict[str, Any] = {"lr": self._rate(self._updates), "weight_decay": self._decay}
        if self._rule == "sgd":
            sgd(weights, gradients, means, maximize=False, **settings, **SGD)
        else:
            rule = adamw if self._rule == "adamw" else adam
            settings["capturable"] = weights[0].is_cuda  # in a CUDA graph
            rule(weights, gradients, means, squares, [], counts, maximize=False, **settings, **ADAM)
        self._updates += 1


def run_epochs(
    optimiser: Optimiser,
    update: Callable[[Batch], Tensor],
    batches: Callable[[int], Iterable[Batch]],
    epochs: int,
    title: str = "Epochs",
    cure: str = "lower the learning rate, or rescale the features",
) -> Iterator[float]:
    """Yield each epoch's mean loss. `update` takes a step on a batch and returns its loss."""
    for epoch in track(range(epochs), title):
        # Summed on the device, so that a GPU is waited for only once an epoch.
        total, count = optimiser.weights[0].new_zeros(()), 0
        for batch in batches(epoch):
            total += update(batch)
            count += 1
        loss = total.item() / count
        unseen = optimiser.weights if epoch == epochs - 1 else []  # by any later loss
        if not (math.isfinite(loss) and all(weight.isfinite().all() for weight in unseen)):
            raise UserError(f"training diverged; {cure}")
        yield loss


def run_updates(
    optimiser: Optimiser,
    update: Callable[[Batch], Tensor],
    batches: Iterator[Batch],
    updates: int,
    title: str,
    cure: str,
) -> dict[int, float]:
    """Training that has no epochs: the mean loss of some equal spans, by their last update."""
    spans = np.array_split(np.arange(1, updates + 1), min(CURVE_POINTS, updates))
    title += f", in {len(spans)} parts" if len(spans) < updates else ""
    losses = run_epochs(
        optimiser, update, lambda n: islice(batches, len(spans[n])), len(spans), title, cure
    )
    return {int(span[-1]): loss for span, loss in zip(spans, losses, strict=True)}
