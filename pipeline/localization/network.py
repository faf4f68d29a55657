"""The CMCS network: an embedding, parallel classification branches and temporal attention.

Time is the last axis throughout, so that every layer is one matrix product for the whole batch
and all the branches.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from pipeline.localization.batches import Batch
from pipeline.localization.config import Network
from pipeline.nn.layers import uniform


class Output(NamedTuple):
    """The last class is the background. Logits and attention are zero on padding."""

    branches: Tensor  # (branches, classes, time)
    average: Tensor  # (classes, time)
    attention: Tensor  # (time,)
    pooled: Tensor  # (recordings, classes)


class _Layer(nn.Module):
    """A linear map at each time. `shape` is (outputs, inputs), or (branches, outputs, inputs)."""

    def __init__(self, shape: tuple[int, ...], generator: torch.Generator) -> None:
        super().__init__()
        self.weight = uniform(shape[-1], shape, generator)
        self.bias = uniform(shape[-1], (*shape[:-1], 1), generator)

    def forward(self, x: Tensor) -> Tensor:
        return (torch.addmm if x.ndim == 2 else torch.baddbmm)(self.bias, self.weight, x)


class Cmcs(nn.Module):
    def __init__(self, width: int, labels: int, sizes: Network, generator: torch.Generator) -> None:
        super().__init__()
        self.branches = sizes.branches
        self.embed = _Layer((sizes.embedding, width), generator)
        self.convolve = _Layer((sizes.branches * sizes.hidden, 3 * sizes.embedding), generator)
        self.classify = _Layer((sizes.branches, labels + 1, sizes.hidden), generator)
        self.attend = _Layer((sizes.hidden, sizes.embedding), generator)
        self.weigh = _Layer((1, sizes.hidden), generator)

    def forward(self, batch: Batch) -> Output:
        embedded = self.embed(batch.features.flatten(0, 1).T).relu_() * batch.mask
        # The batch ends in padding, so what rolls around is the zero that the convolution needs.
        taps = torch.cat([embedded.roll(1, 1), embedded, embedded.roll(-1, 1)])
        hidden = self.convolve(taps).relu_().unflatten(0, (self.branches, -1))
        branches = self.classify(hidden) * batch.mask
        average = branches.sum(0) / self.branches
        attention = batch.softmax(self.weigh(self.attend(embedded).relu_())[0])
        return Output(branches, average, attention, batch.total(average * attention).T)
