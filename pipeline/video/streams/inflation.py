"""Turn an image network into one for video, or for stacks of optical flow."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from pipeline.video.resnet import ResNet

SPAN = 3  # frames that an inflated kernel covers; 1 × 1 kernels cover one


def inflate_kernel(kernel: Tensor, span: int) -> Tensor:
    """out × in × span × height × width. On a repeated image it acts as `kernel` does on one."""
    return kernel.unsqueeze(2).repeat(1, 1, span, 1, 1) / span


class InflatedConv(nn.Module):
    """Repeats the end frames instead of adding zeros, which the 2D weights have never seen."""

    def __init__(self, flat: nn.Conv2d) -> None:
        super().__init__()
        self.span = min(SPAN, flat.kernel_size[0])
        self.weight = nn.Parameter(inflate_kernel(flat.weight.detach(), self.span))
        self.stride, self.padding = flat.stride[0], int(flat.padding[0])

    def forward(self, x: Tensor) -> Tensor:
        ends = self.span // 2
        x = functional.pad(x, (0, 0, 0, 0, ends, ends), "replicate") if ends else x
        return functional.conv3d(x, self.weight, None, self.stride, (0, self.padding, self.padding))


def inflate(network: nn.Module) -> None:
    """Give a ResNet a time axis, in place. Its convolutions stride in time as they do in space."""
    for name, layer in list(network.named_children()):
        if isinstance(layer, nn.Conv2d):
            setattr(network, name, InflatedConv(layer))
        elif isinstance(layer, nn.BatchNorm2d):
            norm = nn.BatchNorm3d(layer.num_features, layer.eps)
            norm.load_state_dict(layer.state_dict())
            setattr(network, name, norm)
        elif isinstance(layer, nn.MaxPool2d):
            setattr(network, name, nn.MaxPool3d((1, 3, 3), (1, 2, 2), (0, 1, 1)))
        else:
            inflate(layer)


@torch.no_grad()
def adapt_to_flow(network: ResNet, channels: int) -> None:
    """Average the first kernel over the colours, and repeat it for each channel of flow."""
    first = network.conv1
    first.weight = nn.Parameter(first.weight.mean(1, keepdim=True).repeat(1, channels, 1, 1))
    first.in_channels = channels
