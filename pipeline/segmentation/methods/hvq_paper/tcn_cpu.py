"""The residual layers of `tcn.Stage` as one compiled autograd node, for the CPU.

Frames are worked through in tiles that stay in the processor's first cache.
"""

from typing import Any

import numpy as np
import torch
from numba import njit
from torch import Tensor

from pipeline.segmentation.methods.hvq_paper.narrow_product import WIDTH, add_product
from pipeline.segments import Floats

TILE = 96
ZERO = np.float32(0)


@njit(cache=True, inline="always")
def _within(start: int, stop: int, offset: int, frames: int) -> tuple[int, int]:
    """The part of a range of frames whose neighbours at `offset` exist."""
    first = min(max(start, -offset), stop)
    return first, max(first, min(stop, frames - offset))


@njit(cache=True)
def _forward(
    inputs: Floats, hiddens: Floats, taps: Floats, tap_bias: Floats, mix: Floats, mix_bias: Floats
) -> None:
    """From inputs[0], fill in each layer's output and hidden values. Short buffers wrap around."""
    frames = inputs.shape[1]
    for layer in range(len(taps)):
        x, out = inputs[layer % len(inputs)], inputs[(layer + 1) % len(inputs)]
        hidden = hiddens[layer % len(hiddens)]
        for start in range(0, frames, TILE):
            stop = min(start + TILE, frames)
            h, y, source = hidden[start:stop], out[start:stop], x[start:stop]
            for t in range(len(h)):
                for c in range(WIDTH):
                    h[t, c] = tap_bias[layer, c]
            for tap in range(3):
                offset = (tap - 1) * 2**layer
                first, last = _within(start, stop, offset, frames)
                add_product(hidden[first:last], x[first + offset : last + offset], taps[layer, tap])
            for t in range(len(h)):
                for c in range(WIDTH):
                    h[t, c] = max(h[t, c], ZERO)
                for c in range(WIDTH):
                    y[t, c] = source[t, c] + mix_bias[layer, c]
            add_product(y, h, mix[layer])


@njit(cache=True)
def _backward(
    grad: Floats, inputs: Floats, hiddens: Floats, taps_back: Floats, mix_back: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """Turn the output's gradient into the input's, in place, and return the weights' gradients."""
    frames, layers = len(grad), len(taps_back)
    grad_taps, grad_mix = np.zeros_like(taps_back), np.zeros_like(mix_back)
    grad_tap_bias, grad_mix_bias = np.zeros((2, layers, 1, WIDTH), np.float32)
    grad_hidden, ones = np.empty_like(grad), np.ones((1, TILE), np.float32)
    for layer in range(layers - 1, -1, -1):
        x = inputs[layer]
        for start in range(0, frames, TILE):
            stop = min(start + TILE, frames)
            g, h, gh = grad[start:stop], hiddens[layer, start:stop], grad_hidden[start:stop]
            add_product(grad_mix[layer], h.T, g)
            add_product(grad_mix_bias[layer], ones, g)
            gh.fill(0)
            add_product(gh, g, mix_back[layer])
            for t in range(len(h)):
                for c in range(WIDTH):
                    gh[t, c] *= h[t, c] > ZERO
            add_product(grad_tap_bias[layer], ones, gh)
            for tap in range(3):
                offset = (tap - 1) * 2**layer
                first, last = _within(start, stop, offset, frames)
                add_product(
                    grad_taps[layer, tap],
                    x[first + offset : last + offset].T,
                    grad_hidden[first:last],
                )
        for start in range(0, frames, TILE):
            for tap in range(3):
                offset = (1 - tap) * 2**layer
                first, last = _within(start, min(start + TILE, frames), offset, frames)
                add_product(
                    grad[first:last],
                    grad_hidden[first + offset : last + offset],
                    taps_back[layer, tap],
                )
    return grad_taps, grad_tap_bias[:, 0], grad_mix, grad_mix_bias[:, 0]


class ResidualLayers(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, scratch: Tensor | None, *weights: Tensor) -> Tensor:
        """`scratch` has room for what the backward pass needs; without it nothing is kept."""
        layers = len(weights[0])
        if scratch is None:
            inputs, hiddens = x.new_empty(3, *x.shape).split(2)
        else:
            inputs, hiddens = scratch.view(2 * layers + 1, *x.shape).split(layers + 1)
        inputs[0].copy_(x)
        _forward(*(tensor.detach().numpy() for tensor in (inputs, hiddens, *weights)))
        ctx.save_for_backward(inputs, hiddens, weights[0], weights[2])
        return inputs[layers % len(inputs)].clone()

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Tensor) -> tuple[Tensor | None, ...]:
        inputs, hiddens, taps, mix = ctx.saved_tensors
        grad = grad_outputs[0].clone(memory_format=torch.contiguous_format)
        tensors = grad, inputs, hiddens, taps.mT.contiguous(), mix.mT.contiguous()
        weight_grads = _backward(*(tensor.detach().numpy() for tensor in tensors))
        return grad, None, *map(torch.from_numpy, weight_grads)
