"""Train one stream on random positions, crops and flips of stored clips."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from pipeline.classify.clips import StoredClip
from pipeline.classify.config import ClassifierTraining
from pipeline.nn.training_loop import Optimiser, run_updates, stepped
from pipeline.segments import Floats
from pipeline.support.console import note
from pipeline.video.streams.inputs import training_input
from pipeline.video.streams.networks import StreamNetwork

DROPS = (5 / 8, 7 / 8)  # shares of the steps at which the learning rate falls tenfold
WEIGHT_DECAY = {"two-stream": 5e-4, "i3d": 1e-7}
MAX_GRADIENT = 5.0
SETTLING_BATCHES, QUICK_SETTLING_BATCHES = 20, 3
CHECKS = 5  # times in a training at which it is validated


_opened = lru_cache(64)(StoredClip)  # reading a long clip's list of frames outlasts a sample


@dataclass(frozen=True)
class LabelledVideo:
    file: Path
    task: int
    label: int


class Samples(Dataset[tuple[Floats, int, int]]):
    """Each sample depends on its number and the seed alone, so any worker can make it."""

    def __init__(
        self, examples: Sequence[LabelledVideo], stream: StreamNetwork, size: int, seed: int
    ) -> None:
        self._examples, self._size, self._seed = examples, size, seed
        self._design, self._stream = stream.design, stream.stream

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, index: int) -> tuple[Floats, int, int]:
        epoch, place = divmod(index, len(self._examples))
        order = np.random.default_rng([self._seed, 0, epoch]).permutation(len(self._examples))
        example, rng = self._examples[order[place]], np.random.default_rng([self._seed, 1, index])
        x = training_input(_opened(example.file), self._stream, self._design, rng)
        return x, example.task, example.label


def learning_rate(settings: ClassifierTraining) -> float:
    return settings.lr or {"adam": 1e-3, "sgd": 1e-2}[settings.optimiser]


def _optimiser(stream: StreamNetwork, settings: ClassifierTraining) -> Optimiser:
    rate = stepped(learning_rate(settings), [round(share * settings.steps) for share in DROPS])
    if settings.optimiser == "adam":
        return Optimiser(stream, rate, max_norm=MAX_GRADIENT)
    decay = WEIGHT_DECAY[stream.design.family]
    return Optimiser(stream, rate, "sgd", decay, MAX_GRADIENT)


class Curves(NamedTuple):
    loss: list[float]
    validation: list[float]  # accuracy in percent, after each of `CHECKS` equal parts


def train_stream(
    stream: StreamNetwork,
    examples: Sequence[LabelledVideo],
    settings: ClassifierTraining,
    seed: int,
    workers: int,
    validate: Callable[[], float] | None = None,
) -> Curves:
    """`validate` gives the stream's accuracy as it stands. It is left in evaluation mode."""
    device, everything = next(stream.parameters()).device, settings.layers == "all"
    samples = Samples(examples, stream, settings.steps * settings.batch, seed)
    # On a CPU, the cores are better spent on the network than on loading. The generator keeps
    # each further pass over the loader from changing the dropout.
    loaders = 0 if device.type == "cpu" else workers
    loader = DataLoader(samples, settings.batch, num_workers=loaders, generator=torch.Generator())
    stream.trunk.requires_grad_(everything)
    optimiser, steps, accuracies = _optimiser(stream, settings), count(1), []
    checks = {-(-part * settings.steps // CHECKS) for part in range(1, CHECKS + 1)}

    def check(step: int, loss: float) -> None:
        last, line = step == settings.steps, f"step {step} of {settings.steps}, loss {loss:.3f}"
        if everything and (last or validate):  # running statistics lag far behind the weights
            batches = islice(loader, SETTLING_BATCHES if last else QUICK_SETTLING_BATCHES)
            with torch.random.fork_rng([device] if device.type == "cuda" else []):
                torch.optim.swa_utils.update_bn(batches, stream, device)
        stream.eval()
        if validate:
            accuracies.append(validate())
            line += f", validation accuracy {accuracies[-1]:.0f}%"
        note(f"The {stream.stream} stream: {line}")

    def update(batch: Sequence[torch.Tensor]) -> torch.Tensor:
        stream.train().trunk.train(everything)
        loss = optimiser.step([stream.loss(*(part.to(device) for part in batch))])
        if (step := next(steps)) in checks and loss.isfinite():
            check(step, loss.item())
        return loss

    title = f"Training the {stream.stream} stream"
    curve = run_updates(optimiser, update, iter(loader), settings.steps, title, "lower train.lr")
    _opened.cache_clear()
    return Curves(list(curve.values()), accuracies)
