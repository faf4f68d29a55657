"""The parameters of `hvq classify`."""

from dataclasses import dataclass, field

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
from pipeline.video.streams.design import Design

EXPERIMENT = "hvq-classify"  # in MLflow
TESTING = ("test", "train.device", "run.jobs")  # what may be set after training


@dataclass(frozen=True)
class ClassifierTraining(OnDevice):
    weights: str | None = parameter(None, path)
    layers: str = parameter("all", choice("all", "head"))
    steps: int = parameter(300, integer(1, 10**7))
    batch: int = parameter(16, integer(2, 4096))
    optimiser: str = parameter("adam", choice("adam", "sgd"))
    lr: float | None = parameter(None, optional(number(1e-8, 10)))
    dropout: float = parameter(0.1, number(0, 0.95))
    validation_share: float = parameter(0.1, number(0, 0.5))
    svm_share: float = parameter(0, number(0, 0.5))


@dataclass(frozen=True)
class Testing(Parameters):
    positions: int | None = parameter(None, optional(integer(1, 1000)))
    views: str | None = parameter("centre", optional(choice("all", "centre")))


@dataclass(frozen=True)
class Classify(Parameters):
    seed: int = parameter(0, integer(0))
    model: Design = field(default_factory=Design)
    train: ClassifierTraining = field(default_factory=ClassifierTraining)
    test: Testing = field(default_factory=Testing)
    run: Workers = field(default_factory=Workers)
