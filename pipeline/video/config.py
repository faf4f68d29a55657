"""The `extract` section of the parameters."""

from dataclasses import dataclass

from pipeline.support.parameters import (
    Parameters,
    choice,
    integer,
    number,
    optional,
    parameter,
    path,
)

# Image networks, and where on the Hugging Face hub their weights are.
IMAGE_WEIGHTS = {
    "resnet18": "timm/resnet18.a1_in1k",
    "resnet50": "timm/resnet50.a1_in1k",
    "dinov2": "facebook/dinov2-small",
}
FAMILIES = ("two-stream", "i3d")
FLOWS = ("dis", "dis-medium", "farneback", "tvl1")


@dataclass(frozen=True)
class Extract(Parameters):
    backbone: str = parameter("resnet50", choice(*IMAGE_WEIGHTS, *FAMILIES, "none"))
    weights: str | None = parameter(None, path)
    size: int = parameter(160, integer(32, 1024))
    rate: float = parameter(5, number(0.01, 1000))
    columns: int | None = parameter(None, optional(integer(1, 65536)))
    flow: str = parameter("dis", choice(*FLOWS, "none"))
    stride: int = parameter(1, integer(1, 100_000))
    fps: float | None = parameter(None, optional(number(0.01, 1000)))
