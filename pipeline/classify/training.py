"""Train one stream on random positions, crops and flips of stored clips."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from pipeline.classify.clips import StoredClip
from pipeline.classify.config import Training
from pipeline.nn.training_loop import Optimiser, run_updates, stepped
from pipeline.segments import Floats
from pipeline.video.streams.inputs import training_input
from pipeline.video.streams.networks import StreamNetwork

DROPS = (5 / 8, 7 / 8)  # shares of the steps at which the learning rate falls tenfold
WEIGHT_DECAY = {"two-stream": 5e-4, "i3d": 1e-7}
MAX_GRADIENT = 5.0
SETTLING_BATCHES = 20


_opened = lru_cache(64)(StoredClip)  # reading a long clip's list of frames outlasts a sample


@dataclass(frozen=True)
class Example:
    file: Path
    task: int
    label: int


class Samples(Dataset[tuple[Floats, int, int]]):
    """Each sample depends on its number and the seed alone, so any worker can make it."""

    def __init__(
        self, examples: Sequence[Example], stream: StreamNetwork, count: int, seed: int
    ) -> None:
        self._examples, self._count, self._seed = examples, count, seed
        self._design, self._stream = stream.design, stream.stream

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> tuple[Floats, int, int]:
        epoch, place = divmod(index, len(self._examples))
        order = np.random.default_rng([self._seed, 0, epoch]).permutation(len(self._examples))
        example, rng = self._examples[order[place]], np.random.default_rng([self._seed, 1, index])
        x = training_input(_opened(example.file), self._stream, self._design, rng)
        return x, example.task, example.label


def _optimiser(stream: StreamNetwork, settings: Training) -> Optimiser:
    drops = [round(share * settings.steps) for share in DROPS]
    if settings.optimiser == "adam":
        return Optimiser(stream, stepped(settings.lr or 1e-3, drops), max_norm=MAX_GRADIENT)
    decay = WEIGHT_DECAY[stream.design.family]
    return Optimiser(stream, stepped(settings.lr or 1e-2, drops), "sgd", decay, MAX_GRADIENT)


def train_stream(
    stream: StreamNetwork, examples: Sequence[Example], settings: Training, seed: int, workers: int
) -> list[float]:
    """The curve of the loss. The stream is left in evaluation mode."""
    device, everything = next(stream.parameters()).device, settings.layers == "all"
    samples = Samples(examples, stream, settings.steps * settings.batch, seed)
    # On a CPU, the cores are better spent on the network than on loading.
    loader = DataLoader(samples, settings.batch, num_workers=0 if device.type == "cpu" else workers)
    stream.train().trunk.train(everything).requires_grad_(everything)
    optimiser = _optimiser(stream, settings)
    curve = run_updates(
        optimiser,
        lambda batch: optimiser.step([stream.loss(*(part.to(device) for part in batch))]),
        iter(loader),
        settings.steps,
        f"Training the {stream.stream} stream",
        "lower train.lr",
    )
    if everything:  # running statistics lag far behind the weights after a short training
        torch.optim.swa_utils.update_bn(islice(loader, SETTLING_BATCHES), stream, device)
    _opened.cache_clear()
    stream.eval()
    return list(curve.values())
