"""A multilayer perceptron on single frames, and its training."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import torch
from torch import Tensor, nn

from pipeline.nn.layers import Linear
from pipeline.nn.training_loop import Optimiser, run_epochs
from pipeline.support.model_files import Arrays

BATCH = 256


class Mlp(nn.Module):
    def __init__(
        self, widths: list[int], activation: Callable[[Tensor], Tensor], generator: torch.Generator
    ) -> None:
        super().__init__()
        self.activation = activation
        self.layers = nn.ModuleList(Linear(a, b, generator) for a, b in pairwise(widths))

    def forward(self, x: Tensor, depth: int | None = None) -> Tensor:
        """The output of layer `depth`, by default the last, before any activation."""
        for index, layer in enumerate(list(self.layers)[:depth]):
            x = layer(self.activation(x) if index else x)
        return x


def stored_widths(weights: Arrays, prefix: str = "") -> list[int]:
    """The `widths` of the network that these weights came from."""
    count = sum(name.startswith(f"{prefix}layers.") for name in weights) // 2
    shapes = [weights[f"{prefix}layers.{layer}.weight"].shape for layer in range(count)]
    return [shapes[0][0], *(outputs for _, outputs in shapes)]


def train_mlp(
    network: Mlp,
    inputs: Tensor,
    targets: Tensor,
    criterion: Callable[[Tensor, Tensor], Tensor],
    optimiser: Optimiser,
    epochs: int,
    generator: torch.Generator,
) -> Iterator[float]:
    """Passes in shuffled batches; yields the mean loss of each."""
    return run_epochs(
        optimiser,
        lambda rows: optimiser.step([criterion(network(inputs[rows]), targets[rows])]),
        lambda _: torch.randperm(len(inputs), generator=generator).to(inputs.device).split(BATCH),
        epochs,
    )
