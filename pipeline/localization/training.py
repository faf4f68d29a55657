"""Train one CMCS network on the features of one stream."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice

import numpy as np
import torch
from torch import Tensor

from pipeline.localization.batches import Batch
from pipeline.localization.config import Config
from pipeline.localization.losses import total_loss
from pipeline.localization.network import Cmcs
from pipeline.nn.training_loop import Optimiser, run_updates, stepped
from pipeline.segments import Floats, Ints, Segments

PASS_SNIPPETS = 2**14  # bounds the memory of an update


@dataclass(frozen=True)
class Example:
    features: Floats  # (frames, width), as stored
    classes: list[int]
    frames: Ints | None = None  # a hard negative keeps only these

    def snippets(self, stride: int, rng: np.random.Generator) -> Floats:
        """Every `stride`th frame, from a random phase."""
        length = len(self.features if self.frames is None else self.frames)
        chosen = slice(rng.integers(min(stride, length)), None, stride)
        return self.features[chosen if self.frames is None else self.frames[chosen]]


@dataclass(frozen=True)
class Modality:
    """The columns that one network reads, with their mean and spread in the training data."""

    columns: slice
    mean: Floats
    scale: Floats

    def batch(self, recordings: Sequence[Floats], device: str, gain: Floats | int = 1) -> Batch:
        """Standardised features, times a `gain` for each recording and column."""
        batch = Batch.of([recording[:, self.columns] for recording in recordings], device)
        factors = np.broadcast_to(gain / self.scale, (len(recordings), len(self.scale)))
        mean, factor = (
            torch.tensor(values, dtype=torch.float32, device=device)
            for values in (self.mean, factors)
        )
        batch.features.sub_(mean).mul_(factor[batch.owners, None])
        return batch


def draws(
    examples: Sequence[Example], classes: int, config: Config
) -> Iterator[tuple[list[Floats], Floats]]:
    """The snippets and multi-hot tags of each update, in shuffled passes over the examples."""
    rng = np.random.default_rng(config.seed)
    order = chain.from_iterable(rng.permutation(len(examples)) for _ in count())
    size = min(config.train.batch, len(examples))
    for _ in range(config.updates):
        drawn = [examples[index] for index in islice(order, size)]
        tags = np.zeros((len(drawn), classes), np.float32)
        for row, example in zip(tags, drawn, strict=True):
            row[example.classes] = 1
        yield [example.snippets(config.stride, rng) for example in drawn], tags


def _passes(snippets: Sequence[Floats]) -> list[slice]:
    """A large update is made in several batches, whose gradients add up."""
    sizes = np.array([len(recording) for recording in snippets])
    passes = Segments.from_frames((sizes.cumsum() - sizes) // PASS_SNIPPETS)
    return [slice(start, stop) for start, stop, _ in passes.rows()]


def train_network(
    examples: Sequence[Example], labels: int, stream: Modality, config: Config, device: str
) -> tuple[Cmcs, dict[int, float]]:
    """The network, and the curve of a recording's mean loss."""
    train, width = config.train, len(stream.mean)
    generator = torch.Generator().manual_seed(config.seed)
    network = Cmcs(width, labels, config.model, generator).to(device)
    rate = stepped(train.learning_rate, [round(train.slow_after * config.updates)])
    optimiser = Optimiser(network, rate, decay=train.weight_decay)

    def losses(snippets: list[Floats], tags: Floats) -> Iterator[Tensor]:
        # Dropout takes whole channels, the same ones throughout a recording.
        kept = torch.rand(len(snippets), width, generator=generator).numpy() >= train.dropout
        targets = torch.from_numpy(tags).to(device)
        for part in _passes(snippets):
            batch = stream.batch(snippets[part], device, kept[part] / (1 - train.dropout))
            # The sum, not the mean: the published weight decay is set against it.
            yield total_loss(network(batch), batch, targets[part], train).sum()

    curve = run_updates(
        optimiser,
        lambda drawn: optimiser.step(losses(*drawn)) / len(drawn[0]),
        draws(examples, labels + 1, config),
        config.updates,
        "Training",
        f"lower train.learning_rate from {train.learning_rate}",
    )
    return network.requires_grad_(False), curve
