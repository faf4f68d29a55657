"""A small temporal-convolution encoder, trained together with the finest codebook."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from pipeline.nn.training_loop import Optimiser, run_epochs
from pipeline.nn.weights import to_tensor, weights_of
from pipeline.segmentation.methods.hvq.corpus import Corpus
from pipeline.segmentation.methods.method import one_hot
from pipeline.segments import Floats, Ints
from pipeline.support.model_files import Arrays

WIDTH = 32
DILATIONS = (1, 3, 9, 27)
UPDATES = 20  # an epoch, however much data there is
CROPS, CROP_TICKS = 8, 128
LEARNING_RATE = 3e-3


class Encoder(nn.Module):
    def __init__(self, codes: Floats) -> None:
        super().__init__()
        width = codes.shape[1]
        self.entry = nn.Parameter(torch.zeros(width, WIDTH))
        self.layers = nn.Parameter(torch.zeros(len(DILATIONS), 3 * WIDTH, WIDTH))
        # This stays zero at the start, so training begins at the codebook that decoding found.
        self.exit = nn.Parameter(torch.zeros(WIDTH, width))
        self.codes = nn.Parameter(to_tensor(codes, "cpu"))

    def _context(self, ticks: Tensor) -> Tensor:
        """(..., time, width) → (..., time, WIDTH)"""
        hidden, length = ticks @ self.entry, ticks.shape[-2]
        for layer, dilation in zip(self.layers, DILATIONS, strict=True):
            # A dilated convolution as one matrix product, which is faster at this width.
            padded = nn.functional.pad(hidden, (0, 0, dilation, dilation))
            taps = [padded[..., :length, :], hidden, padded[..., 2 * dilation :, :]]
            hidden = hidden + torch.relu(torch.cat(taps, dim=-1) @ layer)
        return hidden

    def forward(self, ticks: Tensor) -> Tensor:
        """Minus half the squared distance to each code, up to a constant for each tick.

        Each tick is first moved by its context, through `exit`.
        """
        moved = ticks @ self.codes.T + self._context(ticks) @ (self.exit @ self.codes.T)
        return moved - 0.5 * self.codes.square().sum(dim=1)


def halfway(encoder: Encoder, first_codes: Floats) -> Arrays:
    """Its weights, taken half of the way back to the codebook that it started from.

    It learns from decoded codes, which are partly wrong. The blend is more accurate than either.
    """
    weights = weights_of(encoder, "encoder.")
    weights["encoder.exit"] /= 2
    weights["encoder.codes"] = (weights["encoder.codes"] + first_codes) / 2
    return weights


def train_encoder(
    encoder: Encoder,
    corpus: Corpus,
    codes: Ints,
    code_steps: Ints,
    epochs: int,
    rng: np.random.Generator,
) -> Iterator[float]:
    """Teach it the decoded codes and their steps; yields each epoch's loss.

    Each crop gets the noise of another on top of its own. The encoder then cannot learn the noise
    by heart, and has to look at a tick's neighbours.
    """
    device, width = str(encoder.codes.device), corpus.ticks.shape[1]
    spreads = (width * (corpus.ticks.var() + 1e-6)) ** -0.5, 0.5 * (3 * WIDTH) ** -0.5
    for weight, spread in zip((encoder.entry, encoder.layers), spreads, strict=True):
        weight.data.copy_(to_tensor(rng.normal(0, spread, weight.shape), device))
    assigned = one_hot(codes, len(code_steps))
    means = assigned.T @ corpus.ticks / (assigned.sum(axis=0)[:, None] + 1)
    same_step = to_tensor(code_steps[:, None] == code_steps, device)
    optimiser = Optimiser(encoder, lambda done: LEARNING_RATE * (1 - done / (epochs * UPDATES)))

    def update(starts: Ints) -> Tensor:
        own, other = (starts + np.arange(CROP_TICKS)) % len(codes)  # may span two recordings
        noisy = corpus.ticks[own] + corpus.ticks[other] - means[codes[other]]
        targets = torch.from_numpy(codes[own].ravel()).to(device)
        scores = encoder(to_tensor(noisy, device)).flatten(0, 1)
        # Normalised by hand, since the exponentials serve both losses.
        scores = scores - scores.detach().amax(dim=1, keepdim=True)
        odds = scores.clamp(min=-30).exp()
        total = odds.sum(dim=1).log()
        code_loss = total - scores.gather(1, targets[:, None])[:, 0]
        step_loss = total - (odds * same_step[targets]).sum(dim=1).log()
        return optimiser.step([(code_loss + step_loss).mean()])

    def crops(epoch: int) -> Iterator[Ints]:
        return (rng.integers(len(codes), size=(2, CROPS, 1)) for _ in range(UPDATES))

    return run_epochs(optimiser, update, crops, epochs)
