"""Layers whose starting weights come from a given generator, so that a seed fixes them."""

import torch
from torch import Tensor, nn


def uniform(fan_in: int, shape: tuple[int, ...], generator: torch.Generator) -> nn.Parameter:
    """The distribution that `nn.Linear` and `nn.Conv1d` start from, off the global generator."""
    bound = fan_in**-0.5
    return nn.Parameter(torch.empty(shape).uniform_(-bound, bound, generator=generator))


class Linear(nn.Module):
    """A 1×1 convolution on time-major frames."""

    def __init__(self, inputs: int, outputs: int, generator: torch.Generator) -> None:
        super().__init__()
        self.weight = uniform(inputs, (inputs, outputs), generator)
        self.bias = uniform(inputs, (outputs,), generator)

    def forward(self, x: Tensor) -> Tensor:
        return x @ self.weight + self.bias
