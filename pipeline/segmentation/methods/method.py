"""What every method takes and returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Protocol, cast

import numpy as np
from numpy.typing import NDArray

from pipeline.segmentation.scores import Chain, FrameScores
from pipeline.segments import Floats, Ints

Weights = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Settings:
    sizes: list[int]  # codebook sizes, fine to coarse; the last is the number of steps
    seed: int = 0
    epochs: int | None = None  # None: the method's own number
    order: str = "auto"
    classifier: bool = False
    asot_preset: str = "50salads"
    device: str = "cpu"
    pooling: int = 1  # frames a tick
    threads: int = 1  # that the job may use; results do not depend on it

    @property
    def steps(self) -> int:
        return self.sizes[-1]


@dataclass
class Fit:
    weights: Weights
    hierarchy: Ints
    ordered: bool = False  # whether the method assumes one order of steps
    chain: Chain | None = None  # over the finest codes, for a method that scores those
    temperature: float | None = None
    losses: list[float] = field(default_factory=list)


# Called after each epoch with a function that builds the model as it then stands.
EpochHook = Callable[[Callable[[], Fit]], None]
Scorer = Callable[[Floats], FrameScores]


class Method(Protocol):
    def fit(self, sequences: Sequence[Floats], settings: Settings, on_epoch: EpochHook) -> Fit: ...

    def scorer(self, weights: Weights, device: str) -> Scorer: ...


def load_method(name: str) -> Method:
    """Imported on demand, since not every method needs torch or scikit-learn."""
    module = name.replace("-", "_") + ".method" * name.startswith("hvq")
    return cast(Method, import_module(f"pipeline.segmentation.methods.{module}"))


def flat_hierarchy(steps: int) -> Ints:
    return np.arange(steps)[:, None]


def best_of(log_scores: Floats) -> FrameScores:
    """For a method without a hierarchy, whose codes are its steps."""
    return FrameScores(log_scores.astype(np.float32), log_scores.argmax(axis=1))


def time_order(assignments: Sequence[Ints], steps: int) -> Ints:
    """The steps sorted by the mean relative time of their frames; unused ones come last."""
    times, counts = np.zeros(steps), np.zeros(steps)
    for assigned in assignments:
        times += np.bincount(assigned, np.arange(len(assigned)) / len(assigned), steps)
        counts += np.bincount(assigned, minlength=steps)
    return np.argsort(np.where(counts > 0, times / np.maximum(counts, 1), np.inf), kind="stable")
