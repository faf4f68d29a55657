"""Recordings of different lengths as one padded, masked batch.

Padding all to the longest would let one long recording multiply the work. Here each is padded
to a whole number of blocks, and the recordings lie end to end along time.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from pipeline.segments import Floats

BLOCK = 16  # snippets


@dataclass(frozen=True)
class Batch:
    features: Tensor  # (blocks, BLOCK, width)
    mask: Tensor  # (time,), zero on padding; time is blocks × BLOCK
    owners: Tensor  # (blocks,), the recording of each block
    membership: Tensor  # (blocks, recordings), the same as ones and zeros

    @classmethod
    def of(cls, recordings: Sequence[Floats], device: str) -> Self:
        # At least one snippet of padding keeps the convolution from reaching the next recording.
        blocks = [len(recording) // BLOCK + 1 for recording in recordings]
        features = np.zeros((sum(blocks) * BLOCK, recordings[0].shape[1]), np.float32)
        mask = np.zeros(len(features), np.float32)
        start = 0
        for recording, count in zip(recordings, blocks, strict=True):
            features[start : start + len(recording)] = recording
            mask[start : start + len(recording)] = 1
            start += count * BLOCK
        owners = np.repeat(np.arange(len(recordings)), blocks)
        membership = np.eye(len(recordings), dtype=np.float32)[owners]
        arrays = features.reshape(len(owners), BLOCK, -1), mask, owners, membership
        return cls(*(torch.from_numpy(array).to(device) for array in arrays))

    def total(self, values: Tensor) -> Tensor:
        """Sum (..., time) to (..., recordings). The values must be zero on padding."""
        return values.unflatten(-1, (-1, BLOCK)).sum(-1) @ self.membership

    def softmax(self, logits: Tensor) -> Tensor:
        """Weights over (time,) that sum to one in each recording."""
        blocks = logits.masked_fill(self.mask == 0, -torch.inf).view(-1, BLOCK)
        peaks = blocks.new_full(self.membership.shape[1:], -torch.inf)
        peaks.scatter_reduce_(0, self.owners, blocks.detach().amax(1), "amax")
        weights = (blocks - peaks[self.owners, None]).exp()
        sums = self.membership @ self.total(weights.flatten())
        return (weights / sums[:, None]).flatten()
