"""A small temporal-convolution encoder, trained together with the finest codebook."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from pipeline.nn.training_loop import Optimiser, run_epochs
from pipeline.nn.weights import to_tensor
from pipeline.segmentation.methods.hvq.corpus import Corpus
from pipeline.segments import Floats, Ints

WIDTH = 32
DILATIONS = (1, 3, 9, 27)
UPDATES = 20  # an epoch, however much data there is
CROPS, CROP_TICKS = 8, 128
LEARNING_RATE = 3e-3
INPUT_DROPOUT = 0.2


class Encoder(nn.Module):
    def __init__(self, codes: Floats) -> None:
        super().__init__()
        width = codes.shape[1]
        self.entry = nn.Parameter(torch.zeros(width, WIDTH))
        self.layers = nn.Parameter(torch.zeros(len(DILATIONS), 3 * WIDTH, WIDTH))
        # This stays zero at the start, so training begins at the codebook that decoding found.
        self.exit = nn.Parameter(torch.zeros(WIDTH, width))
        self.codes = nn.Parameter(to_tensor(codes, "cpu"))

    def embed(self, ticks: Tensor) -> Tensor:
        """Ticks (..., time, width) plus a correction from their context."""
        hidden, length = ticks @ self.entry, ticks.shape[-2]
        for layer, dilation in zip(self.layers, DILATIONS, strict=True):
            # A dilated convolution as one matrix product, which is faster at this width.
            padded = nn.functional.pad(hidden, (0, 0, dilation, dilation))
            taps = [padded[..., :length, :], hidden, padded[..., 2 * dilation :, :]]
            hidden = hidden + torch.relu(torch.cat(taps, dim=-1) @ layer)
        return ticks + hidden @ self.exit

    def forward(self, ticks: Tensor) -> Tensor:
        """Minus half the squared distance to each code, up to a constant for each tick."""
        return self.embed(ticks) @ self.codes.T - 0.5 * self.codes.square().sum(dim=1)


def train_encoder(
    encoder: Encoder,
    corpus: Corpus,
    labels: Ints,
    code_steps: Ints,
    epochs: int,
    rng: np.random.Generator,
) -> Iterator[float]:
    """Teach it the decoded codes and their steps from corrupted ticks; yields each epoch's loss."""
    device, width = str(encoder.codes.device), corpus.ticks.shape[1]
    spreads = (width * (corpus.ticks.var() + 1e-6)) ** -0.5, 0.5 * (3 * WIDTH) ** -0.5
    for weight, spread in zip((encoder.entry, encoder.layers), spreads, strict=True):
        weight.data.copy_(to_tensor(rng.normal(0, spread, weight.shape), device))
    # With the prior added here, the scores stay likelihoods and nothing is divided by it later.
    log_prior = to_tensor(np.log(np.bincount(labels, minlength=len(code_steps)) + 1.0), device)
    same_step = to_tensor(code_steps[:, None] == code_steps, device)
    optimiser = Optimiser(encoder, lambda done: LEARNING_RATE * (1 - done / (epochs * UPDATES)))

    def update(starts: Ints) -> Tensor:
        index = (starts + np.arange(CROP_TICKS)) % len(labels)  # may run into the next recording
        kept = rng.random((CROPS, 1, width), np.float32) >= INPUT_DROPOUT
        corrupted = corpus.ticks[index] * (kept / np.float32(1 - INPUT_DROPOUT))
        targets = torch.from_numpy(labels[index].ravel()).to(device)
        scores = encoder(to_tensor(corrupted, device)) + log_prior
        log_codes = scores.flatten(0, 1).log_softmax(dim=1)
        step_loss = -((log_codes.exp() * same_step[targets]).sum(dim=1) + 1e-6).log().mean()
        return optimiser.step([nn.functional.nll_loss(log_codes, targets) + step_loss])

    def crops(epoch: int) -> Iterator[Ints]:
        return (rng.integers(len(labels), size=(CROPS, 1)) for _ in range(UPDATES))

    return run_epochs(optimiser, update, crops, epochs)
