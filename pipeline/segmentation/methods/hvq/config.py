"""The parameters of the default method."""

from pipeline.segmentation.methods.declaration import Method, OnDemand

CODE = "pipeline.segmentation.methods.hvq.method"
METHOD = Method(
    OnDemand(CODE, "fit"),
    OnDemand(CODE, "scorer"),
    decoder="fifa",
    uses={
        "data.step_duration": None,
        "train.device": None,
        "train.epochs": 10,
        "train.examples": None,
        "vq.codebooks": ["2K", "K"],
    },
)
