"""The parameters of the default method."""

from dataclasses import dataclass

from pipeline.segmentation.methods.declaration import Method, OnDemand, Values
from pipeline.support.parameters import Parameters, flag, integer, number, parameter


@dataclass(frozen=True)
class Hvq(Parameters):
    encoder: bool = parameter(True, flag)
    movement: float = parameter(0.45, number(0, 10))
    context: float = parameter(0.33, number(0, 10))
    starts: int = parameter(6, integer(3, 100))


def _settle(values: Values) -> Values:
    """Without an encoder, nothing is trained in epochs."""
    trained = all(value for key, value in values.items() if key.endswith(".encoder"))
    return {key: value for key, value in values.items() if trained or key != "train.epochs"}


METHOD = Method(
    OnDemand("pipeline.segmentation.methods.hvq.method", "fit"),
    OnDemand("pipeline.segmentation.methods.hvq.scoring", "scorer"),
    decoder="fifa",
    options=Hvq,
    uses={
        "data.step_duration": None,
        "train.device": None,
        "train.epochs": 5,
        "train.examples": None,
        "vq.codebooks": ["2K", "K"],
    },
    settle=_settle,
)
