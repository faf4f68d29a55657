"""The parameters of `asot`. The defaults are the authors'."""

from dataclasses import dataclass

from pipeline.segmentation.decoding.config import PRESETS
from pipeline.segmentation.methods.declaration import Method, OnDemand, Values
from pipeline.support.parameters import Parameters, choice, integer, number, optional, parameter


@dataclass(frozen=True)
class Asot(Parameters):
    preset: str = parameter("50salads", choice(*PRESETS))
    learning_rate: float = parameter(1e-3, number(0, 10))
    weight_decay: float = parameter(1e-4, number(0, 10))
    width: int = parameter(128, integer(1, 4096))
    depth: int = parameter(1, integer(1, 24))  # hidden layers before the embedding
    embedding: int = parameter(40, integer(1, 4096))
    temperature: float = parameter(0.1, number(0.001, 100))
    # The weights of the transport that gives the training targets; null takes the preset's.
    order: float | None = parameter(None, optional(number(0, 100)))
    smoothness: float | None = parameter(None, optional(number(0, 1)))
    balance: float | None = parameter(None, optional(number(0, 100)))
    entropy: float | None = parameter(None, optional(number(0, 100)))


def _from_preset(values: Values) -> Values:
    preset = PRESETS[values["asot.preset"]]
    published = {f"asot.{name}": weight for name, weight in vars(preset.training).items()}
    published["train.epochs"] = preset.epochs
    return values | {key: value for key, value in published.items() if values[key] is None}


CODE = "pipeline.segmentation.methods.asot.method"
METHOD = Method(
    OnDemand(CODE, "fit"),
    OnDemand(CODE, "scorer"),
    decoder="asot",
    options=Asot,
    uses={"train.device": None, "train.epochs": None},
    settle=_from_preset,
)
