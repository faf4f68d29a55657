"""CNN-M-2048 up to fc7, as in Simonyan and Zisserman's two-stream ConvNets (2014)."""

from collections import OrderedDict

import torch
from torch import nn

# Name, channels, kernel, stride, padding, and whether pooling follows.
CONVOLUTIONS = (
    ("conv1", 96, 7, 2, 0, True),
    ("conv2", 256, 5, 2, 1, True),
    ("conv3", 512, 3, 1, 1, False),
    ("conv4", 512, 3, 1, 1, False),
    ("conv5", 512, 3, 1, 1, True),
)


def narrowed(channels: int, width: float) -> int:
    return max(4, round(channels * width))


class CnnM(nn.Sequential):
    def __init__(
        self,
        channels: int,
        size: int = 224,
        width: float = 1,
        dropout: float = 0.5,
        batch_norm: bool = False,
    ) -> None:
        """`batch_norm` puts batch normalisation in the place of local response normalisation."""
        with_lrn = ("conv1", "conv2") if channels == 3 else ("conv1",)  # flow has no second one
        layers: OrderedDict[str, nn.Module] = OrderedDict()
        for name, outputs, kernel, stride, padding, pooled in CONVOLUTIONS:
            inputs, channels = channels, narrowed(outputs, width)
            layer = nn.Sequential(nn.Conv2d(inputs, channels, kernel, stride, padding))
            if batch_norm:
                layer.append(nn.BatchNorm2d(channels))
            layer.append(nn.ReLU(inplace=True))
            size = (size + 2 * padding - kernel) // stride + 1
            if name in with_lrn and not batch_norm:
                layer.append(nn.LocalResponseNorm(5, alpha=5e-4, beta=0.75, k=2))
            if pooled:
                layer.append(nn.MaxPool2d(3, 2, ceil_mode=True))
                size //= 2
            layers[name] = layer
        hidden, columns = narrowed(4096, width), narrowed(2048, width)
        layers["fc6"] = nn.Sequential(
            nn.Flatten(), nn.Linear(channels * size**2, hidden), nn.ReLU(), nn.Dropout(dropout)
        )
        layers["fc7"] = nn.Sequential(nn.Linear(hidden, columns), nn.ReLU())
        super().__init__(layers)
        self.columns = columns
        for module in self.modules():
            if isinstance(module, nn.Conv2d | nn.Linear):
                torch.nn.init.kaiming_normal_(module.weight)
