"""The `model` section of a classifier's parameters."""

from dataclasses import dataclass

from pipeline.support.errors import UserError
from pipeline.support.parameters import (
    Parameters,
    choice,
    flag,
    integer,
    number,
    optional,
    parameter,
)
from pipeline.video.config import FAMILIES, FLOWS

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
    flip: bool = parameter(None, optional(flag))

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
        defaults = FAMILY_DEFAULTS[self.family] | {"flip": True}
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
