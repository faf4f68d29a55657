"""The parameters of `hvq states`."""

from dataclasses import dataclass, field, fields
from typing import Any

from pipeline.config import Data, Extract, Run, Train
from pipeline.parameters import Parameters, choice, integer, number, optional, parameter, path

METHODS = ("joint", "separate", "constraints", "kmeans")


def _as_in(section: type[Parameters], name: str) -> Any:
    """A parameter with the default and range that it has in the main pipeline."""
    parse = next(f.metadata["parse"] for f in fields(section) if f.name == name)
    return parameter(getattr(section(), name), parse)


@dataclass(frozen=True)
class ClipData(Parameters):
    root: str | None = parameter(None, path)
    boxes: str | None = parameter(None, path)
    truth: str | None = parameter(None, path)
    fps: float | None = _as_in(Data, "fps")
    frames_in: str = _as_in(Data, "frames_in")
    empty_rows: str = _as_in(Data, "empty_rows")
    window: int | None = _as_in(Data, "window")
    hop: int = _as_in(Data, "hop")

    @property
    def for_sequences(self) -> Data:
        return Data().updated(self.flat("fps", "frames_in", "empty_rows", "window", "hop"))


@dataclass(frozen=True)
class Cutting(Parameters):
    chunk_seconds: float = parameter(0.4, number(0.001, 10**6))
    tracklet_seconds: float = parameter(0.8, number(0.001, 10**6))
    link_overlap: float = parameter(0.3, number(0.01, 1))
    min_score: float | None = parameter(None, optional(number(-(10**6), 10**6)))


@dataclass(frozen=True)
class Fit(Parameters):
    method: str = parameter("joint", choice(*METHODS))
    alpha: float = parameter(0.5, number(0.001, 0.999))
    beta: float = parameter(1, number(0, 10**6))
    action_ridge: float = parameter(1e-2, number(1e-8, 10**6))
    state_ridge: float = parameter(1e-4, number(1e-8, 10**6))
    steps: int = parameter(600, integer(1, 100_000))


@dataclass(frozen=True)
class Workers(Parameters):
    jobs: int | str = _as_in(Run, "jobs")


@dataclass(frozen=True)
class Device(Parameters):
    device: str = _as_in(Train, "device")


@dataclass(frozen=True)
class StatesConfig(Parameters):
    seed: int = parameter(0, integer(0))
    data: ClipData = field(default_factory=ClipData)
    clips: Cutting = field(default_factory=Cutting)
    fit: Fit = field(default_factory=Fit)
    extract: Extract = field(default_factory=Extract)
    # These two serve the video route only, under the names that `hvq extract` gives them.
    run: Workers = field(default_factory=Workers)
    train: Device = field(default_factory=Device)
