"""What every method takes and returns."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from pipeline.segmentation.examples import Examples
from pipeline.segmentation.scores import Chain, FrameScores
from pipeline.segments import Floats, Ints
from pipeline.support.errors import UserError
from pipeline.support.reuse import Reuse

Weights = dict[str, NDArray[Any]]
Options = TypeVar("Options")


@dataclass(frozen=True)
class Settings(Generic[Options]):
    sizes: list[int]  # codebook sizes, fine to coarse; the last is the number of steps
    options: Options  # the method's own parameters
    params: Mapping[str, Any]  # by dotted name, all that act on this method
    seed: int
    device: str
    pooling: int  # frames a tick
    threads: int  # that the job may use; results do not depend on it
    examples: Examples | None = None  # for a method that uses `train.examples`
    fps: float | None = None  # where the recordings have a rate
    reuse: Reuse = field(default_factory=Reuse)  # for work that no seed or codebook size changes

    @property
    def epochs(self) -> int:
        """For a method that uses `train.epochs`."""
        return int(self.params["train.epochs"])

    @property
    def order(self) -> str:
        return str(self.params["decode.order"])

    @property
    def step_frames(self) -> float | None:
        """For a method that uses `data.step_duration`."""
        duration = self.params["data.step_duration"]
        if not isinstance(duration, str):
            return None if duration is None else float(duration)
        if self.fps is None:
            raise UserError(
                f"data.step_duration={duration} needs the frame rate; "
                "set data.fps, or give the duration in frames"
            )
        return float(duration.removesuffix("s")) * self.fps

    @property
    def steps(self) -> int:
        return self.sizes[-1]


@dataclass
class Findings:
    """What a method concluded about the recordings, in plain sentences for the user."""

    conclusions: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    shared_steps: bool = True  # false if the recordings have no more in common than noise has


@dataclass
class Fit:
    weights: Weights
    hierarchy: Ints  # (finest codes, levels): each code and its ancestors; the last is its step
    ordered: bool = False  # whether the method assumes one order of steps
    chain: Chain | None = None  # over the finest codes, for a method that scores those
    temperature: float | None = None
    losses: list[float] = field(default_factory=list)
    pooling: int | None = None  # frames a tick, from a method that chose its own
    reliability: float = 1  # scales the confidences, for a method that can judge its own result
    blur: int = 0  # the ticks over which the method's smoothing spreads a sharp change
    findings: Findings = field(default_factory=Findings)


# Called after each epoch with a function that builds the model as it then stands.
EpochHook = Callable[[Callable[[], Fit]], None]
Scorer = Callable[[Floats], FrameScores]


def flat_hierarchy(steps: int) -> Ints:
    return np.arange(steps)[:, None]


def best_of(log_scores: Floats) -> FrameScores:
    """From (frames, steps), for a method without a hierarchy, whose codes are its steps."""
    return FrameScores(log_scores.astype(np.float32), log_scores.argmax(axis=1))


def one_hot(labels: Ints, count: int) -> Floats:
    return np.eye(count, dtype=np.float32)[labels]


def relative_times(lengths: Iterable[int]) -> Floats:
    """How far through its recording each row is, between 0 and 1, for recordings end to end."""
    return np.concatenate([(np.arange(length) + 0.5) / length for length in lengths])


def time_order(times: Floats, posteriors: Floats) -> Ints:
    """The columns of (rows, classes), sorted by their mean relative time; unused ones come last."""
    return np.argsort((times @ posteriors + 1e-3) / (posteriors.sum(axis=0) + 1e-3), kind="stable")
