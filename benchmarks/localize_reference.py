"""CMCS written plainly, one recording at a time, with PyTorch's own layers.

It is the baseline for speed, and the tests hold the batched network to its values.
"""

from itertools import combinations

import torch
from torch import nn


class PlainCmcs(nn.Module):
    """Starts from the weights of a `pipeline.localization.network.Cmcs`."""

    def __init__(self, network):
        super().__init__()
        self.embed, self.attend, self.weigh = (
            _convolution(layer.weight[..., None], layer.bias)
            for layer in (network.embed, network.attend, network.weigh)
        )
        count = network.branches
        taps = network.convolve.weight.unflatten(1, (3, -1)).transpose(1, 2)
        self.branches = nn.ModuleList(
            nn.Sequential(
                _convolution(taps.chunk(count)[k], network.convolve.bias.chunk(count)[k]),
                nn.ReLU(),
                _convolution(network.classify.weight[k, ..., None], network.classify.bias[k]),
            )
            for k in range(count)
        )

    def forward(self, features, tags):
        """The classification, diversity and norm losses of one (width, time) recording."""
        embedded = self.embed(features).relu()
        logits = torch.stack([branch(embedded) for branch in self.branches])
        attention = self.weigh(self.attend(embedded).relu()).softmax(1)
        pooled = (logits.mean(0) * attention).sum(1)
        classification = -(tags / tags.sum() * pooled.log_softmax(0)).sum()
        cosines = [
            (a * b).sum(1) / (a.norm(dim=1) * b.norm(dim=1) + 1e-6)
            for a, b in combinations(logits.softmax(1), 2)
        ]
        sizes = logits.abs().mean(2)
        return classification, torch.stack(cosines).mean(), (sizes - sizes.mean(0)).abs().mean()


def _convolution(weight, bias):
    outputs, inputs, taps = weight.shape
    layer = nn.Conv1d(inputs, outputs, taps, padding=taps // 2)
    layer.load_state_dict({"weight": weight, "bias": bias.flatten()})
    return layer
