"""An MS-TCN stage (Abu Farha and Gall, CVPR 2019) on time-major frames."""

from typing import Any

import torch
from torch import Tensor, nn

from pipeline.nn.layers import Linear, uniform


class TcnStage(nn.Module):
    """A 1×1 convolution to `width`, then `depth` residual layers of doubling dilation."""

    def __init__(self, inputs: int, width: int, depth: int, generator: torch.Generator) -> None:
        super().__init__()
        self.entry = Linear(inputs, width, generator)
        self.taps = uniform(3 * width, (depth, 3, width, width), generator)  # past, present, future
        self.tap_bias = uniform(3 * width, (depth, width), generator)
        self.mix = uniform(width, (depth, width, width), generator)
        self.mix_bias = uniform(width, (depth, width), generator)

    def forward(self, x: Tensor, mask: Tensor | None = None) -> Tensor:
        """(frames, inputs) → (frames, width). Rows under a zero mask affect no other row."""
        x = self.entry(x)
        weights = self.taps, self.tap_bias, self.mix, self.mix_bias
        return ResidualLayers.apply(x, x.requires_grad, mask, *weights)


class ResidualLayers(torch.autograd.Function):
    """Dilated convolutions as matrix products added onto shifted rows, which copies nothing.

    The gradient is written out because autograd would copy the whole array for every such slice.
    """

    @staticmethod
    def forward(
        ctx: Any, x: Tensor, learning: bool, mask: Tensor | None, *weights: Tensor
    ) -> Tensor:
        kept: list[Tensor] = []
        for layer, (taps, tap_bias, mix, mix_bias) in enumerate(zip(*weights, strict=True)):
            (past, present, future), shift = taps, 2**layer
            x = x if mask is None else x * mask
            hidden = torch.addmm(tap_bias, x, present)
            hidden[shift:].addmm_(x[:-shift], past)
            hidden[:-shift].addmm_(x[shift:], future)
            hidden.relu_()
            kept += (x, hidden) if learning else ()
            x = (x + mix_bias).addmm_(hidden, mix)
        ctx.save_for_backward(mask, *weights, *kept)
        return x

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Tensor) -> tuple[Tensor | None, ...]:
        mask, taps, tap_bias, mix, mix_bias, *kept = ctx.saved_tensors
        grads = [torch.empty_like(weight) for weight in (taps, tap_bias, mix, mix_bias)]
        grad = grad_outputs[0].clone(memory_format=torch.contiguous_format)
        for layer in reversed(range(len(taps))):
            x, hidden = kept[2 * layer : 2 * layer + 2]
            (past, present, future), shift = taps[layer].mT, 2**layer
            grad_taps, grad_tap_bias, grad_mix, grad_mix_bias = (each[layer] for each in grads)
            torch.mm(hidden.T, grad, out=grad_mix)
            torch.sum(grad, 0, out=grad_mix_bias)
            inner = torch.ops.aten.threshold_backward(grad @ mix[layer].T, hidden, 0)  # the ReLU's
            torch.sum(inner, 0, out=grad_tap_bias)
            torch.mm(x[:-shift].T, inner[shift:], out=grad_taps[0])
            torch.mm(x.T, inner, out=grad_taps[1])
            torch.mm(x[shift:].T, inner[:-shift], out=grad_taps[2])
            grad[:-shift].addmm_(inner[shift:], past)
            grad.addmm_(inner, present)
            grad[shift:].addmm_(inner[:-shift], future)
            if mask is not None:
                grad *= mask
        return grad, None, None, *grads
