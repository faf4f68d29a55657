"""The parameters of `cte`. The defaults are the authors'."""

from dataclasses import dataclass

from pipeline.segmentation.methods.declaration import Method, OnDemand
from pipeline.support.parameters import Parameters, integer, number, parameter


@dataclass(frozen=True)
class Cte(Parameters):
    learning_rate: float = parameter(1e-3, number(0, 10))  # a tenth of it from halfway on
    weight_decay: float = parameter(0, number(0, 10))
    width: int = parameter(40, integer(1, 4096))
    depth: int = parameter(1, integer(1, 24))  # hidden layers before the embedding
    embedding: int = parameter(20, integer(1, 4096))


CODE = "pipeline.segmentation.methods.cte.method"
METHOD = Method(
    OnDemand(CODE, "fit"),
    OnDemand(CODE, "scorer"),
    decoder="viterbi",
    options=Cte,
    uses={"train.device": None, "train.epochs": 60},
)
