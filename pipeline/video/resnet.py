"""ResNet v1.5 without its classifier (He et al., 2016), under the usual names of its weights."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

LAYOUTS = {"resnet18": ((2, 2, 2, 2), False), "resnet50": ((3, 4, 6, 3), True)}


def _conv(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)


class Block(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int, bottleneck: bool) -> None:
        super().__init__()
        self.outputs = 4 * width if bottleneck else width
        convolutions = (
            [_conv(inputs, width, 1), _conv(width, width, 3, stride), _conv(width, 4 * width, 1)]
            if bottleneck
            else [_conv(inputs, width, 3, stride), _conv(width, width, 3)]
        )
        self.depth = len(convolutions)
        for number, convolution in enumerate(convolutions, 1):
            self.add_module(f"conv{number}", convolution)
            self.add_module(f"bn{number}", nn.BatchNorm2d(convolution.out_channels))
        self.downsample = nn.Sequential()
        if stride > 1 or inputs != self.outputs:
            self.downsample.append(_conv(inputs, self.outputs, 1, stride))
            self.downsample.append(nn.BatchNorm2d(self.outputs))

    def forward(self, x: Tensor) -> Tensor:
        shortcut = self.downsample(x)
        for number in range(1, self.depth + 1):
            x = getattr(self, f"bn{number}")(getattr(self, f"conv{number}")(x))
            x = torch.relu_(x + shortcut if number == self.depth else x)
        return x


class ResNet(nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        depths, bottleneck = LAYOUTS[name]
        self.conv1 = _conv(3, 64, 7, 2)
        self.bn1 = nn.BatchNorm2d(64)
        self.relu = nn.ReLU(inplace=True)
        self.maxpool = nn.MaxPool2d(3, 2, 1)
        self.columns = 64
        for stage, depth in enumerate(depths):
            layer = nn.Sequential()
            for index in range(depth):
                stride = 2 if stage and not index else 1
                block = Block(self.columns, 64 << stage, stride, bottleneck)
                layer.append(block)
                self.columns = block.outputs
            self.add_module(f"layer{stage + 1}", layer)

    def maps(self, x: Tensor) -> Tensor:
        for layer in self.children():
            x = layer(x)
        return x

    def forward(self, x: Tensor) -> Tensor:
        return self.maps(x).flatten(2).mean(2)  # batch × columns

    def load_imagenet(self, weights: Mapping[str, Tensor]) -> None:
        self.load_state_dict({k: v for k, v in weights.items() if not k.startswith("fc.")})
