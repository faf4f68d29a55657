"""A stream: any of the trunks, the scaling that it expects, and one head for each task."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from pipeline.video.backbones import imagenet_scaled, pretrained_resnet
from pipeline.video.flow import BOUND
from pipeline.video.resnet import ResNet
from pipeline.video.streams.cnn_m import CnnM
from pipeline.video.streams.design import RESNETS, Design
from pipeline.video.streams.i3d import Inception
from pipeline.video.streams.inflation import adapt_to_flow, inflate

FLOW_SCALE = 4  # pixels: brings flow to about the spread of a standardised image


def _trunk(
    design: Design, stream: str, dropout: float, imagenet: bool
) -> CnnM | Inception | ResNet:
    name = design.network(stream)
    channels = 3 if stream == "rgb" else 2 if design.family == "i3d" else 2 * design.frames
    if name not in RESNETS:
        if design.family == "i3d":
            return Inception(channels, design.width)
        return CnnM(channels, design.size, design.width, dropout, design.batch_norm)
    resnet = pretrained_resnet(name) if imagenet else ResNet(name)
    if stream == "flow":
        adapt_to_flow(resnet, channels)
    if design.family == "i3d":
        inflate(resnet)
    return resnet


class StreamNetwork(nn.Module):
    def __init__(
        self,
        design: Design,
        stream: str,
        classes: Sequence[int] = (),
        dropout: float = 0,
        imagenet: bool = False,
    ) -> None:
        """With `imagenet`, a ResNet starts from its pretrained weights."""
        super().__init__()
        self.design, self.stream, self.classes = design, stream, classes
        self.trunk = _trunk(design, stream, dropout, imagenet)
        self.layout = torch.channels_last_3d if design.family == "i3d" else torch.channels_last
        self.dropout = nn.Dropout(dropout)
        self.heads = nn.ModuleList(nn.Linear(self.trunk.columns, count) for count in classes)

    def features(self, x: Tensor) -> Tensor:
        """From batch × time × channels × height × width, in 0-255 or in pixels of flow."""
        x = x.transpose(1, 2) if self.design.family == "i3d" else x.flatten(1, 2)
        if isinstance(self.trunk, Inception):  # as the public weights were trained
            x = x / 127.5 - 1 if self.stream == "rgb" else (x / BOUND).clamp(-1, 1)
        else:
            x = imagenet_scaled(x) if self.stream == "rgb" else x / FLOW_SCALE
        return self.trunk(x.contiguous(memory_format=self.layout))

    def forward(self, x: Tensor, task: int = 0) -> Tensor:
        return self.heads[task](self.features(x))

    def loss(self, x: Tensor, tasks: Tensor, labels: Tensor) -> Tensor:
        """Each sample feeds only its own task's head, and the tasks' losses are added."""
        features = self.dropout(self.features(x))
        losses = [
            nn.functional.cross_entropy(head(features[own]), labels[own])
            for task, head in enumerate(self.heads)
            if (own := tasks == task).any()
        ]
        return torch.stack(losses).sum()
