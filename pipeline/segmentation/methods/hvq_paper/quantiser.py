"""Nested cosine codebooks, updated by moving averages (Spurio et al., AAAI 2025)."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from pipeline.segmentation.methods.clustering import kmeans_centres

DEAD_BELOW_FIRST, DEAD_BELOW = 3.0, 1.0


def masked_mse(values: Tensor, targets: Tensor, mask: Tensor | None) -> Tensor:
    if mask is None:
        return nn.functional.mse_loss(values, targets)
    return ((values - targets).square() * mask).sum() / (mask.sum() * values.shape[1])


class CosineCodebook(nn.Module):
    codes: Tensor
    counts: Tensor

    def __init__(self, size: int, width: int, decay: float, dead_below: float) -> None:
        super().__init__()
        self.decay, self.dead_below = decay, dead_below
        self.register_buffer("codes", torch.zeros(size, width))
        self.register_buffer("counts", torch.zeros(size))

    def nearest(self, x: Tensor) -> Tensor:
        # An input's own length does not change which code has the highest cosine.
        return (x @ normalize(self.codes).T).argmax(dim=1)

    def update(self, x: Tensor, assigned: Tensor, mask: Tensor | None, spare_rows: Tensor) -> None:
        """No branch here reads a tensor's value, so the step can be captured as a CUDA graph."""
        members = (assigned == torch.arange(len(self.codes), device=x.device)[:, None]).float()
        if mask is not None:
            members = members * mask.T
        counts = members.sum(dim=1)
        direction = torch.where(counts[:, None] > 0, members @ normalize(x), self.codes)
        self.counts.lerp_(counts, 1 - self.decay)
        moved = self.codes.lerp(normalize(direction), 1 - self.decay)
        dead = self.counts[:, None] < self.dead_below
        self.codes.copy_(torch.where(dead, x[spare_rows[: len(moved)]], moved))


class Quantiser(nn.Module):
    """Any number of levels. Each quantises the output of the one before."""

    def __init__(self, sizes: list[int], width: int, decay: float) -> None:
        super().__init__()
        self.levels = [
            CosineCodebook(size, width, decay, DEAD_BELOW if level else DEAD_BELOW_FIRST)
            for level, size in enumerate(sizes)
        ]
        self.codebooks = nn.ModuleList(self.levels)

    def start(self, x: Tensor, seed: int) -> None:
        for level in self.levels:
            centres = kmeans_centres(x.cpu().numpy(), len(level.codes), seed)
            level.codes.copy_(torch.from_numpy(centres))
            x = level.codes[level.nearest(x)]

    def forward(self, x: Tensor, mask: Tensor | None, spare_rows: Tensor) -> tuple[Tensor, Tensor]:
        """One training step: the coarsest codes with a straight-through gradient, and the loss.

        `spare_rows` (levels, codes) says which frames replace dead codes.
        """
        loss = x.new_zeros(())
        for level, spare in zip(self.levels, spare_rows, strict=True):
            assigned = level.nearest(x.detach())
            level.update(x.detach(), assigned, mask, spare)
            codes = level.codes[assigned]
            loss = loss + masked_mse(x, codes, mask)
            x = x + (codes - x).detach()
        return x, loss

    def hierarchy(self) -> Tensor:
        """(finest codes, levels): each code, then its ancestors."""
        first = self.levels[0].codes
        columns = [torch.arange(len(first), device=first.device)]
        for finer, coarser in zip(self.levels, self.levels[1:], strict=False):
            columns.append(coarser.nearest(finer.codes)[columns[-1]])
        return torch.stack(columns, dim=1)
