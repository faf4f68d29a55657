"""The parameters of the default method."""

from pipeline.segmentation.methods.declaration import Method, OnDemand

CODE = "pipeline.segmentation.methods.hvq.method"
METHOD = Method(
    OnDemand(CODE, "fit"),
    OnDemand(CODE, "scorer"),
    decoder="fifa",
    uses={"train.device": None, "train.epochs": 10, "vq.codebooks": ["2K", "K"]},
)
