"""An MS-TCN stage (Abu Farha and Gall, CVPR 2019), time-major.

At a width of 32, `nn.Conv1d` spends most of its time outside the arithmetic. Here a dilated
convolution is three matrix products on shifted rows, and the whole stage is one autograd node.
"""

from typing import Any

import torch
from torch import Tensor, nn


class _ResidualLayers(torch.autograd.Function):
    """x ← x + mix(ReLU(conv3(x, dilation 2^i))) for each layer i, with zero padding."""

    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,  # (frames, width)
        mask: Tensor | None,  # (frames, 1), zero on padding
        taps: Tensor,  # (layers, 3, width in, width out): past, present, future
        tap_bias: Tensor,
        mix: Tensor,  # (layers, width in, width out)
        mix_bias: Tensor,
    ) -> Tensor:
        ctx.inputs, ctx.hiddens = [], []
        for layer, (past, present, future) in enumerate(taps):
            shift = 2**layer
            if mask is not None:
                x = x * mask
            hidden = torch.addmm(tap_bias[layer], x, present)
            if shift < len(x):
                hidden[shift:].addmm_(x[:-shift], past)
                hidden[:-shift].addmm_(x[shift:], future)
            hidden.relu_()
            if any(ctx.needs_input_grad):
                ctx.inputs.append(x)
                ctx.hiddens.append(hidden)
            x = (x + mix_bias[layer]).addmm_(hidden, mix[layer])
        ctx.save_for_backward(mask, taps, mix)
        return x

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Tensor) -> tuple[Tensor | None, ...]:
        mask, taps, mix = ctx.saved_tensors
        grad = grad_outputs[0].clone(memory_format=torch.contiguous_format)
        grad_taps, grad_mix = torch.zeros_like(taps), torch.empty_like(mix)
        grad_tap_bias, grad_mix_bias = torch.empty_like(mix[:, 0]), torch.empty_like(mix[:, 0])
        taps_back, mix_back = taps.mT.contiguous(), mix.mT.contiguous()
        for layer in reversed(range(len(taps))):
            shift, x, hidden = 2**layer, ctx.inputs.pop(), ctx.hiddens.pop()
            past, present, future = taps_back[layer]
            torch.mm(hidden.T, grad, out=grad_mix[layer])
            torch.sum(grad, 0, out=grad_mix_bias[layer])
            grad_hidden = torch.ops.aten.threshold_backward(grad @ mix_back[layer], hidden, 0)
            torch.sum(grad_hidden, 0, out=grad_tap_bias[layer])
            torch.mm(x.T, grad_hidden, out=grad_taps[layer, 1])
            grad.addmm_(grad_hidden, present)
            if shift < len(x):
                torch.mm(x[:-shift].T, grad_hidden[shift:], out=grad_taps[layer, 0])
                torch.mm(x[shift:].T, grad_hidden[:-shift], out=grad_taps[layer, 2])
                grad[:-shift].addmm_(grad_hidden[shift:], past)
                grad[shift:].addmm_(grad_hidden[:-shift], future)
            if mask is not None:
                grad *= mask
        return grad, None, grad_taps, grad_tap_bias, grad_mix, grad_mix_bias


def uniform(fan_in: int, shape: tuple[int, ...], generator: torch.Generator) -> nn.Parameter:
    """The distribution that `nn.Linear` and `nn.Conv1d` start from, off the global generator."""
    bound = fan_in**-0.5
    return nn.Parameter(torch.empty(shape).uniform_(-bound, bound, generator=generator))


class Linear(nn.Module):
    """A 1×1 convolution on time-major frames."""

    def __init__(self, inputs: int, outputs: int, generator: torch.Generator) -> None:
        super().__init__()
        self.weight = uniform(inputs, (inputs, outputs), generator)
        self.bias = uniform(inputs, (outputs,), generator)

    def forward(self, x: Tensor) -> Tensor:
        return x @ self.weight + self.bias


class Stage(nn.Module):
    """A 1×1 convolution to `width`, then residual layers of doubling dilation."""

    def __init__(self, inputs: int, width: int, layers: int, generator: torch.Generator) -> None:
        super().__init__()
        self.entry = Linear(inputs, width, generator)
        self.taps = uniform(3 * width, (layers, 3, width, width), generator)
        self.tap_bias = uniform(3 * width, (layers, width), generator)
        self.mix = uniform(width, (layers, width, width), generator)
        self.mix_bias = uniform(width, (layers, width), generator)

    def forward(self, x: Tensor, mask: Tensor | None = None) -> Tensor:
        """(frames, inputs) → (frames, width). Rows under a zero mask affect no other row."""
        weights = self.taps, self.tap_bias, self.mix, self.mix_bias
        return _ResidualLayers.apply(self.entry(x), mask, *weights)
