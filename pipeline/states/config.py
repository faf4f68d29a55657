"""The parameters of `hvq states`."""

from dataclasses import dataclass, field

from pipeline.data.config import Reading
from pipeline.support.parameters import (
    Parameters,
    choice,
    integer,
    number,
    optional,
    parameter,
    path,
)
from pipeline.support.resources import OnDevice, Workers
from pipeline.video.config import Extract

METHODS = ("joint", "separate", "constraints", "kmeans")


@dataclass(frozen=True)
class ClipData(Reading):
    root: str | None = parameter(None, path)
    boxes: str | None = parameter(None, path)
    truth: str | None = parameter(None, path)


@dataclass(frozen=True)
class Cutting(Parameters):
    chunk_seconds: float | None = parameter(None, optional(number(1e-6, 10**7)))
    tracklet_seconds: float | None = parameter(None, optional(number(1e-6, 10**7)))
    link_overlap: float = parameter(0.3, number(0.01, 1))
    min_score: float | None = parameter(None, optional(number(-(10**6), 10**6)))

    @property
    def least_detector_score(self) -> float:
        """The built-in detector gives a hundred boxes for any frame, so it always needs one."""
        return 0.5 if self.min_score is None else self.min_score

    @property
    def lengths(self) -> tuple[float, float]:
        """Of a chunk and of a tracklet, once they have been fitted to the clips."""
        assert self.chunk_seconds and self.tracklet_seconds
        return self.chunk_seconds, self.tracklet_seconds


@dataclass(frozen=True)
class Detecting(Parameters):
    object: str | None = parameter(None, optional(str))
    weights: str = parameter("facebook/detr-resnet-50", str)
    size: int = parameter(480, integer(64, 1333))  # the frame's shorter side
    rate: float = parameter(2.5, number(0.01, 1000))  # frames a second


@dataclass(frozen=True)
class Optimisation(Parameters):
    method: str = parameter("joint", choice(*METHODS))
    alpha: float = parameter(0.5, number(0.001, 0.999))
    beta: float | None = parameter(None, optional(number(0, 10**6)))
    action_ridge: float = parameter(1e-2, number(1e-8, 10**6))
    state_ridge: float = parameter(1e-4, number(1e-8, 10**6))
    steps: int = parameter(600, integer(1, 100_000))


@dataclass(frozen=True)
class StatesConfig(Parameters):
    seed: int = parameter(0, integer(0))
    data: ClipData = field(default_factory=ClipData)
    clips: Cutting = field(default_factory=Cutting)
    detect: Detecting = field(default_factory=Detecting)
    fit: Optimisation = field(default_factory=Optimisation)
    extract: Extract = field(default_factory=Extract)
    run: Workers = field(default_factory=Workers)
    train: OnDevice = field(default_factory=OnDevice)  # for the features of videos
