"""An MS-TCN stage (Abu Farha and Gall, CVPR 2019) on time-major frames."""

import torch
from torch import Tensor, nn

from pipeline.nn.layers import Linear, uniform
from pipeline.segmentation.methods.hvq_paper.narrow_product import WIDTH
from pipeline.segmentation.methods.hvq_paper.tcn_cpu import ResidualLayers


class Stage(nn.Module):
    """A 1×1 convolution to WIDTH, then residual layers of doubling dilation."""

    def __init__(self, inputs: int, layers: int, generator: torch.Generator) -> None:
        super().__init__()
        self.entry = Linear(inputs, WIDTH, generator)
        self.taps = uniform(
            3 * WIDTH, (layers, 3, WIDTH, WIDTH), generator
        )  # past, present, future
        self.tap_bias = uniform(3 * WIDTH, (layers, WIDTH), generator)
        self.mix = uniform(WIDTH, (layers, WIDTH, WIDTH), generator)
        self.mix_bias = uniform(WIDTH, (layers, WIDTH), generator)
        self._scratch = torch.empty(0)

    def forward(self, x: Tensor, mask: Tensor | None = None) -> Tensor:
        """(frames, inputs) → (frames, WIDTH). Rows under a zero mask affect no other row."""
        x = self.entry(x)
        weights = self.taps, self.tap_bias, self.mix, self.mix_bias
        if mask is None and x.is_cpu:
            return ResidualLayers.apply(x, self._room_for(x) if x.requires_grad else None, *weights)
        for layer, (taps, tap_bias, mix, mix_bias) in enumerate(zip(*weights, strict=True)):
            shift = 2**layer
            padded = nn.functional.pad(x if mask is None else x * mask, (0, 0, shift, shift))
            neighbours = torch.cat([padded[n * shift :][: len(x)] for n in range(3)], dim=1)
            hidden = torch.addmm(tap_bias, neighbours, taps.flatten(0, 1)).relu()
            x = x + torch.addmm(mix_bias, hidden, mix)
        return x

    def _room_for(self, x: Tensor) -> Tensor:
        """Memory for every layer's values, kept between steps: fresh pages cost a third more."""
        size = (2 * len(self.taps) + 1) * x.numel()
        if len(self._scratch) < size:
            self._scratch = torch.empty(size)
        return self._scratch[:size]
