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

from pipeline.segments import Floats, Ints

BLOCK = 16  # snippets


@dataclass(frozen=True)
class Batch:
    features: Tensor  # (blocks, BLOCK, width)
    mask: Tensor  # (time,), zero on padding; time is blocks × BLOCK
    owners: Tensor  # (blocks,), the recording of each block
    membership: Tensor  # (blocks, recordings), the same as ones and zeros

    @classmethod
    def gathered(cls, frames: Tensor, firsts: Ints, counts: Ints, stride: int) -> Self:
        """Each recording is `counts` rows of (frames, width), `stride` apart from its first.

        The batch is put together on the device of `frames`, from three numbers for each block.
        """
        # At least one snippet of padding keeps the convolution from reaching the next recording.
        blocks = counts // BLOCK + 1
        owner = np.repeat(np.arange(len(counts)), blocks)
        before = (np.arange(len(owner)) - (blocks.cumsum() - blocks)[owner]) * BLOCK
        table = np.stack([owner, firsts[owner] + before * stride, counts[owner] - before])
        owners, starts, remaining = torch.from_numpy(table).to(frames.device)
        places = torch.arange(BLOCK, device=frames.device)
        mask = places < remaining[:, None]
        rows = (starts[:, None] + places * stride) * mask
        features = frames.index_select(0, rows.flatten()).unflatten(0, (-1, BLOCK))
        membership = owners[:, None] == torch.arange(len(counts), device=frames.device)
        return cls(features, mask.flatten().float(), owners, membership.float())

    @classmethod
    def of(cls, recordings: Sequence[Floats], device: str) -> Self:
        counts = np.array([len(recording) for recording in recordings])
        frames = torch.from_numpy(np.concatenate(recordings, dtype=np.float32)).to(device)
        return cls.gathered(frames, counts.cumsum() - counts, counts, 1)

    def total(self, values: Tensor) -> Tensor:
        """Sum (..., time) to (..., recordings). The values must be zero on padding."""
        return values.unflatten(-1, (-1, BLOCK)).sum(-1) @ self.membership

    def softmax(self, logits: Tensor) -> Tensor:
        """Weights over (time,) that sum to one in each recording."""
        blocks = logits.masked_fill(self.mask == 0, -torch.inf).view(-1, BLOCK)
        peaks = blocks.new_full(self.membership.shape[1:], -torch.inf)
        peaks.scatter_reduce_(0, self.owners, blocks.detach().amax(1), "amax")
        weights = (blocks - peaks[self.owners, None]).exp()
        sums = self.membership @ self.total(weights.view(1, -1)).T
        return (weights / sums).flatten()
