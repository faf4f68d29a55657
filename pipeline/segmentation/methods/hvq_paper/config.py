"""The parameters of `hvq-paper`. The defaults are those of the authors' release for Breakfast."""

from dataclasses import dataclass

from pipeline.segmentation.methods.declaration import Method, OnDemand
from pipeline.support.parameters import Parameters, integer, number, parameter


@dataclass(frozen=True)
class HvqPaper(Parameters):
    learning_rate: float = parameter(1e-3, number(0, 10))
    weight_decay: float = parameter(1e-4, number(0, 10))
    width: int = parameter(32, integer(1, 4096))
    depth: int = parameter(10, integer(1, 24))  # layers in a stage
    stages: int = parameter(2, integer(1, 16))  # in the encoder, and as many in the decoder
    reconstruction_weight: float = parameter(0.002, number(0, 10**6))
    commitment_weight: float = parameter(1, number(0, 10**6))
    codebook_decay: float = parameter(0.8, number(0, 1))  # of the moving averages


CODE = "pipeline.segmentation.methods.hvq_paper.method"
METHOD = Method(
    OnDemand(CODE, "fit"),
    OnDemand(CODE, "scorer"),
    decoder="fifa-paper",
    options=HvqPaper,
    uses={
        "train.device": None,
        "train.epochs": 20,
        "train.classifier": None,
        "vq.codebooks": ["2K", "K"],
    },
    faster_on_gpu=True,
)
