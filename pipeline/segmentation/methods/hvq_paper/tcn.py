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
        (taps, *others), kept = weights, []
        layers = zip(*taps.unbind(1), *others, strict=True)
        for layer, (past, present, future, tap_bias, mix, mix_bias) in enumerate(layers):
            x, shift = x if mask is None else x * mask, 2**layer
            hidden = torch.addmm(tap_bias, x, present)
            hidden[shift:].addmm_(x[:-shift], past)
            hidden[:-shift].addmm_(x[shift:], future)
            hidden.relu_()
            kept += [x, hidden] if learning else []
            x = (x + mix_bias).addmm_(hidden, mix)
        ctx.save_for_backward(mask, *weights, *kept)
        return x

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Tensor) -> tuple[Tensor | None, ...]:
        mask, taps, tap_bias, mix, mix_bias, *kept = ctx.saved_tensors
        grads = [torch.empty_like(weight) for weight in (taps, tap_bias, mix, mix_bias)]
        # Each layer's views are made at once, since a view costs a tenth of a product.
        matrices = list(zip(*taps.mT.unbind(1), mix.mT, strict=True))
        targets = list(zip(*grads[0].unbind(1), *grads[1:], strict=True))
        grad = grad_outputs[0].clone(memory_format=torch.contiguous_format)
        inner = torch.empty_like(grad)  # the gradient before the ReLU
        for layer in reversed(range(len(taps))):
            (x, hidden), shift = kept[2 * layer : 2 * layer + 2], 2**layer
            past, present, future, unmix = matrices[layer]
            to_past, to_present, to_future, to_tap_bias, to_mix, to_mix_bias = targets[layer]
            torch.sum(grad, 0, out=to_mix_bias)
            torch.mm(grad, unmix, out=inner)
            torch.ops.aten.threshold_backward.grad_input(inner, hidden, 0, grad_input=inner)
            torch.mm(hidden.T, grad, out=to_mix)
            torch.sum(inner, 0, out=to_tap_bias)
            later, earlier, columns = inner[shift:], inner[:-shift], x.T
            grad[:-shift].addmm_(later, past)
            grad.addmm_(inner, present)
            grad[shift:].addmm_(earlier, future)
            torch.mm(columns[:, :-shift], later, out=to_past)
            torch.mm(columns, inner, out=to_present)
            torch.mm(columns[:, shift:], earlier, out=to_future)
            if mask is not None:
                grad *= mask
        return grad, None, None, *grads
