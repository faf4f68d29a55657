"""Inflated Inception-v1 (Carreira and Zisserman, 2017), named as in the public weight files."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from pipeline.video.streams.cnn_m import narrowed

Shape = tuple[int, int, int]

# After the stem: a pooling's kernel and stride, or a block's channels.
POOLS: dict[str, tuple[Shape, Shape]] = {
    "MaxPool3d_3a_3x3": ((1, 3, 3), (1, 2, 2)),
    "MaxPool3d_4a_3x3": ((3, 3, 3), (2, 2, 2)),
    "MaxPool3d_5a_2x2": ((2, 2, 2), (2, 2, 2)),
}
STAGES = (
    {"3b": (64, 96, 128, 16, 32, 32), "3c": (128, 128, 192, 32, 96, 64)},
    {
        "4b": (192, 96, 208, 16, 48, 64),
        "4c": (160, 112, 224, 24, 64, 64),
        "4d": (128, 128, 256, 24, 64, 64),
        "4e": (112, 144, 288, 32, 64, 64),
        "4f": (256, 160, 320, 32, 128, 128),
    },
    {"5b": (256, 160, 320, 32, 128, 128), "5c": (384, 192, 384, 48, 128, 128)},
)


def pad_same(x: Tensor, kernel: Sequence[int], stride: Sequence[int]) -> Tensor:
    """TensorFlow's "SAME" zeros: where their number is odd, the extra one goes behind."""
    amounts: list[int] = []
    for n, k, s in zip(x.shape[2:], kernel, stride, strict=True):
        total = max((-(-n // s) - 1) * s + k - n, 0)
        amounts = [total // 2, total - total // 2, *amounts]
    return functional.pad(x, amounts) if any(amounts) else x


class Unit(nn.Module):
    def __init__(self, inputs: int, outputs: int, kernel: int, stride: int = 1) -> None:
        super().__init__()
        self.conv3d = nn.Conv3d(inputs, outputs, kernel, stride, bias=False)
        self.bn = nn.BatchNorm3d(outputs, eps=1e-3, momentum=0.01)

    def forward(self, x: Tensor) -> Tensor:
        x = pad_same(x, self.conv3d.kernel_size, self.conv3d.stride)
        return torch.relu_(self.bn(self.conv3d(x)))


class Pool(nn.Module):
    def __init__(self, kernel: Shape, stride: Shape) -> None:
        super().__init__()
        self.kernel, self.stride = kernel, stride

    def forward(self, x: Tensor) -> Tensor:
        x = pad_same(x, self.kernel, self.stride)
        # With the channels last in memory, the processor pools many of them at once.
        x = x.contiguous(memory_format=torch.channels_last_3d)
        return functional.max_pool3d(x, self.kernel, self.stride)


class Mixed(nn.Module):
    def __init__(self, inputs: int, channels: Sequence[int]) -> None:
        super().__init__()
        a, b, c, d, e, f = channels
        self.b0 = Unit(inputs, a, 1)
        self.b1a, self.b1b = Unit(inputs, b, 1), Unit(b, c, 3)
        self.b2a, self.b2b = Unit(inputs, d, 1), Unit(d, e, 3)
        self.b3a, self.b3b = Pool((3, 3, 3), (1, 1, 1)), Unit(inputs, f, 1)
        self.outputs = a + c + e + f

    def forward(self, x: Tensor) -> Tensor:
        branches = self.b0(x), self.b1b(self.b1a(x)), self.b2b(self.b2a(x)), self.b3b(self.b3a(x))
        return torch.cat(branches, 1)


class Inception(nn.Module):
    """Up to the features. It takes batch × channels × time × height × width, from 9 frames."""

    def __init__(self, channels: int, width: float = 1) -> None:
        super().__init__()
        stem, self.columns = narrowed(64, width), narrowed(192, width)
        self.Conv3d_1a_7x7 = Unit(channels, stem, 7, 2)
        self.MaxPool3d_2a_3x3 = Pool((1, 3, 3), (1, 2, 2))
        self.Conv3d_2b_1x1 = Unit(stem, stem, 1)
        self.Conv3d_2c_3x3 = Unit(stem, self.columns, 3)
        for (name, pooling), stage in zip(POOLS.items(), STAGES, strict=True):
            self.add_module(name, Pool(*pooling))
            for label, sizes in stage.items():
                block = Mixed(self.columns, [narrowed(size, width) for size in sizes])
                self.add_module(f"Mixed_{label}", block)
                self.columns = block.outputs

    def steps(self, x: Tensor) -> Tensor:
        """batch × columns × ⌈time / 8⌉ − 1. At 224 pixels this is the (2, 7, 7) average pool."""
        for layer in self.children():
            x = layer(x)
        return functional.avg_pool1d(x.mean((3, 4)), 2, 1)

    def forward(self, x: Tensor) -> Tensor:
        # The head is linear, so the logits of the mean are the mean of the steps' logits.
        return self.steps(x).mean(2)
