"""The parameters of `hvq classify`."""

from dataclasses import dataclass, field

from pipeline.support.errors import UserError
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
from pipeline.support.resources import OnDevice, Workers
from pipeline.video.config import FAMILIES, FLOWS

EXPERIMENT = "hvq-classify"  # in MLflow
TESTING = ("test", "train.device", "run.jobs")  # what may be set after training
RESNETS = ("resnet18", "resnet50")
OWN_NETWORK = {"two-stream": "cnn-m", "i3d": "inception"}
NETWORK = optional(choice(*OWN_NETWORK.values(), *RESNETS))
FAMILY_DEFAULTS = {
    "two-stream": {
        **{"rgb_network": "resnet18", "flow_network": "resnet18"},
        **{"size": 112, "frames": 10, "subtract_mean": True},
    },
    "i3d": {
        **{"rgb_network": "inception", "flow_network": "inception"},
        **{"size": 112, "frames": 16, "subtract_mean": False},
    },
}


@dataclass(frozen=True)
class Design(Parameters):
    """What a model is and what it takes in. A value left at None comes from the family."""

    family: str = parameter("two-stream", choice(*FAMILIES))
    streams: str = parameter("both", choice("both", "rgb", "flow"))
    rgb_network: str = parameter(None, NETWORK)
    flow_network: str = parameter(None, NETWORK)
    width: float = parameter(1, number(0.01, 2))
    batch_norm: bool = parameter(False, flag)
    size: int = parameter(None, optional(integer(64, 448)))
    frames: int = parameter(None, optional(integer(1, 256)))
    fps: float = parameter(25, number(0.1, 240))
    flow: str = parameter("farneback", choice(*FLOWS))
    stacking: str = parameter("flow", choice("flow", "trajectory"))
    bidirectional: bool = parameter(False, flag)
    subtract_mean: bool = parameter(None, optional(flag))
    flip: bool = parameter(True, flag)

    @property
    def stream_names(self) -> tuple[str, ...]:
        return ("rgb", "flow") if self.streams == "both" else (self.streams,)

    @property
    def side(self) -> int:
        """The shorter side of the frames that crops are cut from: 256 for 224."""
        return round(self.size * 8 / 7)

    def network(self, stream: str) -> str:
        return self.rgb_network if stream == "rgb" else self.flow_network

    def completed(self) -> "Design":
        """With the family's values in the place of None, and checked as a whole."""
        defaults = FAMILY_DEFAULTS[self.family]
        design = self.updated({k: v for k, v in defaults.items() if getattr(self, k) is None})
        allowed = OWN_NETWORK[design.family], *RESNETS
        for stream in design.stream_names:
            if design.network(stream) not in allowed:
                raise UserError(
                    f"model.{stream}_network={design.network(stream)} is not for "
                    f"model.family={design.family}; use one of {', '.join(allowed)}"
                )
        if design.family == "i3d" and design.frames < 9:
            raise UserError(f"model.frames={design.frames}: I3D needs at least 9")
        if design.bidirectional and design.frames % 2:
            raise UserError(
                f"model.frames={design.frames}: model.bidirectional needs an even number"
            )
        return design


@dataclass(frozen=True)
class Training(OnDevice):
    weights: str | None = parameter(None, path)
    layers: str = parameter("all", choice("all", "head"))
    steps: int = parameter(300, integer(1, 10**7))
    batch: int = parameter(16, integer(2, 4096))
    optimiser: str = parameter("adam", choice("adam", "sgd"))
    lr: float | None = parameter(None, optional(number(1e-8, 10)))
    dropout: float = parameter(0.1, number(0, 0.95))
    svm_share: float = parameter(0, number(0, 0.5))


@dataclass(frozen=True)
class Testing(Parameters):
    positions: int | None = parameter(None, optional(integer(1, 1000)))
    views: str | None = parameter(None, optional(choice("all", "centre")))


@dataclass(frozen=True)
class Classify(Parameters):
    seed: int = parameter(0, integer(0))
    model: Design = field(default_factory=Design)
    train: Training = field(default_factory=Training)
    test: Testing = field(default_factory=Testing)
    run: Workers = field(default_factory=Workers)
