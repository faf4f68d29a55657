"""Train one CMCS network on the features of one stream."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from pipeline.localization.batches import Batch
from pipeline.localization.config import LocalizeConfig
from pipeline.localization.examples import Draw, Example, draws
from pipeline.localization.losses import total_loss
from pipeline.localization.network import Cmcs
from pipeline.nn.training_loop import Optimiser, run_updates, stepped
from pipeline.segments import Floats, Ints, Segments

PASS_SNIPPETS = 2**14  # bounds the memory of an update
HOST_BYTES = 2**27  # on a CPU, larger features stay mapped from their file


@dataclass(frozen=True)
class Modality:
    """The columns that one network reads, with their mean and spread in the training data."""

    columns: slice
    mean: Floats
    scale: Floats

    def standardised(self, features: Floats) -> Floats:
        values = features[:, self.columns] - self.mean
        values /= self.scale
        return values


def _room(device: str) -> int:
    """The bytes that features may take up on a device."""
    return torch.cuda.mem_get_info(device)[0] // 2 if device.startswith("cuda") else HOST_BYTES


class Batcher:
    """Makes batches. Features that fit the device are copied to it once, and gathered there."""

    def __init__(
        self, examples: Sequence[Example], modality: Modality, stride: int, device: str
    ) -> None:
        self._examples, self._modality = examples, modality
        self._stride, self._device = stride, device
        self._lengths = np.array([example.length for example in examples])
        self._firsts = self._lengths.cumsum() - self._lengths
        self._frames: Tensor | None = None
        shape = int(self._lengths.sum()), len(modality.mean)
        if 4 * shape[0] * shape[1] <= _room(device):
            self._frames = torch.empty(shape, device=device)
            for first, example in zip(self._firsts, examples, strict=True):
                own = modality.standardised(example.kept_features())
                self._frames[first : first + len(own)].copy_(torch.from_numpy(own))

    def snippet_counts(self, draw: Draw) -> Ints:
        return -((draw.phases - self._lengths[draw.examples]) // self._stride)

    def batch(self, draw: Draw) -> Batch:
        if self._frames is not None:
            firsts = self._firsts[draw.examples] + draw.phases
            return Batch.gathered(self._frames, firsts, self.snippet_counts(draw), self._stride)
        snippets = [
            self._examples[index].kept_features(slice(phase, None, self._stride))
            for index, phase in zip(*draw, strict=True)
        ]
        return Batch.of([self._modality.standardised(own) for own in snippets], self._device)


def _passes(sizes: Ints) -> list[slice]:
    """A large update is made in several batches, whose gradients add up."""
    passes = Segments.from_frames((sizes.cumsum() - sizes) // PASS_SNIPPETS)
    return [slice(start, stop) for start, stop, _ in passes.rows()]


def train_network(
    examples: Sequence[Example],
    labels: int,
    modality: Modality,
    config: LocalizeConfig,
    device: str,
) -> tuple[Cmcs, dict[int, float]]:
    """The network, and the curve of a recording's mean loss."""
    train, width = config.train, len(modality.mean)
    generator = torch.Generator().manual_seed(config.seed)
    network = Cmcs(width, labels, config.model, generator).to(device)
    rate = stepped(train.learning_rate, [round(train.slow_after * config.updates)])
    optimiser = Optimiser(network, rate, decay=train.weight_decay)
    corpus = Batcher(examples, modality, config.stride, device)

    def losses(draw: Draw) -> Iterator[Tensor]:
        tags = torch.zeros(len(draw.examples), labels + 1)
        for row, index in zip(tags.numpy(), draw.examples, strict=True):
            row[examples[index].classes] = 1
        # Dropout takes whole channels, the same ones throughout a recording.
        kept = torch.rand(len(tags), width, generator=generator) >= train.dropout
        tags, gains = tags.to(device), kept.to(device) / (1 - train.dropout)
        for part in _passes(corpus.snippet_counts(draw)):
            batch = corpus.batch(Draw(draw.examples[part], draw.phases[part]))
            batch.features.mul_(gains[part][batch.owners, None])
            # The sum, not the mean: the published weight decay is set against it.
            yield total_loss(network(batch), batch, tags[part], train).sum()

    curve = run_updates(
        optimiser,
        lambda draw: optimiser.step(losses(draw)) / len(draw.examples),
        draws(examples, config),
        config.updates,
        "Training",
        f"lower train.learning_rate from {train.learning_rate}",
    )
    return network.requires_grad_(False), curve
