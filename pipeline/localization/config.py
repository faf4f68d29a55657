"""The parameters of `hvq localize`: the one place for their defaults and ranges."""

from dataclasses import dataclass, field

from pipeline.data.config import FPS, Reading
from pipeline.support.parameters import (
    Parameters,
    choice,
    flag,
    integer,
    number,
    optional,
    parameter,
    path,
)
from pipeline.support.resources import OnDevice

EXPERIMENT = "hvq-localize"  # in MLflow
MAX_STRIDE = 10_000
USUAL_UPDATES = 1000


@dataclass(frozen=True)
class Tags(Parameters):
    subset: str | None = parameter(None, optional(str))
    unknown: str = parameter("stop", choice("stop", "skip"))  # tags of recordings not in the data


@dataclass(frozen=True)
class Network(Parameters):
    branches: int = parameter(4, integer(1, 16))
    embedding: int = parameter(32, integer(1, 4096))
    hidden: int = parameter(16, integer(1, 1024))
    stride: int | None = parameter(None, optional(integer(1, MAX_STRIDE)))  # frames to a snippet
    duration: int | None = parameter(None, optional(integer(1)))  # frames of a usual action
    network_weight: float | None = parameter(None, optional(number(0, 1)))  # beside the HMM's
    fusion: str = parameter("early", choice("early", "late", "first", "second"))
    split: int | None = parameter(None, optional(integer(1)))  # features of the first stream


@dataclass(frozen=True)
class LocalizerTraining(OnDevice):
    updates: int | None = parameter(None, optional(integer(1)))
    batch: int = parameter(24, integer(1, 1024))
    learning_rate: float = parameter(0.01, number(1e-7, 1))
    slow_after: float = parameter(1, number(0, 1))  # share of the updates at the full rate
    weight_decay: float = parameter(0.001, number(0, 10))
    dropout: float = parameter(0.3, number(0, 0.95))
    diversity: float = parameter(0.2, number(0, 100))
    norm: float = parameter(0.2, number(0, 100))
    hard_negatives: bool = parameter(False, flag)


@dataclass(frozen=True)
class Detect(Parameters):
    method: str = parameter("hmm", choice("hmm", "threshold"))
    presence: float = parameter(0.05, number(0, 1))
    threshold: float = parameter(1, number(0, 100))
    dilation: float | None = parameter(None, optional(number(0, 1000)))  # in snippets

    def completed(self) -> "Detect":
        """Only a plain threshold gives runs that need to be widened and joined."""
        usual = 1.25 if self.method == "threshold" else 0
        return self.updated({"dilation": usual}) if self.dilation is None else self


@dataclass(frozen=True)
class LocalizeConfig(Parameters):
    seed: int = parameter(0, integer(0))
    data: Reading = field(default_factory=Reading)
    tags: Tags = field(default_factory=Tags)
    model: Network = field(default_factory=Network)
    train: LocalizerTraining = field(default_factory=LocalizerTraining)
    detect: Detect = field(default_factory=Detect)

    # Training fills in these where they are empty, and the model keeps its choice.
    @property
    def stride(self) -> int:
        return self.model.stride or 1

    @property
    def duration(self) -> float:
        """In snippets."""
        return max(2, (self.model.duration or 0) / self.stride)

    @property
    def network_weight(self) -> float:
        return 1 if self.model.network_weight is None else self.model.network_weight

    @property
    def updates(self) -> int:
        return self.train.updates or USUAL_UPDATES


@dataclass(frozen=True)
class Paths(Parameters):
    train: str | None = parameter(None, path)
    tags: str | None = parameter(None, path)
    test: str | None = parameter(None, path)
    annotations: str | None = parameter(None, path)


@dataclass(frozen=True)
class DetectionScoring(Parameters):
    protocol: str = parameter("thumos14", choice("thumos14", "activitynet"))
    subset: str | None = parameter(None, optional(str))
    fps: float | None = parameter(None, FPS)


@dataclass(frozen=True)
class PipelineConfig(LocalizeConfig):
    """stages/localize/params.yaml, which also holds what the commands take as arguments."""

    paths: Paths = field(default_factory=Paths)
    evaluate: DetectionScoring = field(default_factory=DetectionScoring)
