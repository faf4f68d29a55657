"""Pretrained image networks, from the Hugging Face hub or a folder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor

from pipeline.segments import Floats
from pipeline.support.errors import UserError, reading
from pipeline.video.config import IMAGE_WEIGHTS, Extract
from pipeline.video.reading import Image, resized
from pipeline.video.resnet import ResNet

MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # of ImageNet
CURE = "set weights to a folder with this network's model.safetensors"
BATCH = {"cpu": 8, "cuda": 128}


def imagenet_scaled(images: Tensor) -> Tensor:
    """From 0-255, with the colours on the second axis."""
    shape = (3,) + (1,) * (images.dim() - 2)
    mean, deviation = (torch.tensor(v, device=images.device).view(shape) for v in (MEAN, DEVIATION))
    return (images / 255 - mean) / deviation


def fetch(source: str, name: str) -> Path:
    """A file of a local folder, or else of a hub repository."""
    if Path(source).is_dir():
        return Path(source) / name
    if source.count("/") != 1 or source.startswith((".", "/")) or Path(source).exists():
        raise UserError("is not a folder; set weights to a folder or to owner/name on the hub")
    try:
        return Path(hf_hub_download(source, name))
    except OSError as error:
        raise UserError(
            f"is no folder here, and the Hugging Face hub gave no {name} "
            f"({type(error).__name__}); check the name and the network"
        ) from error


def pretrained_resnet(name: str, source: str | None = None) -> ResNet:
    source = source or IMAGE_WEIGHTS[name]
    network = ResNet(name)
    with reading(f"{source} as {name}", CURE):
        network.load_imagenet(load_file(fetch(source, "model.safetensors")))
    return network


def _pretrained_dinov2(source: str, device: str) -> Callable[[Tensor], Tensor]:
    from transformers import Dinov2Model
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    with reading(f"{source} as dinov2", CURE):
        fetch(source, "config.json")
        loaded: Any = Dinov2Model.from_pretrained(
            fetch(source, "model.safetensors").parent, output_loading_info=True
        )
        network, report = loaded
        if report["missing_keys"]:  # transformers would leave them random
            raise UserError("holds another network; set weights to a DINOv2 model")
    network.to(device).eval()
    return lambda images: network(images).pooler_output


@dataclass(frozen=True)
class Backbone:
    network: Callable[[Tensor], Tensor]
    size: int
    device: str

    @property
    def batch(self) -> int:
        return BATCH[torch.device(self.device).type]

    @torch.inference_mode()
    def embed(self, images: Sequence[Image]) -> Floats:
        """A row for each of one or more RGB images, which are squeezed to one square size."""
        rows = []
        for start in range(0, len(images), self.batch):
            squares = [resized(x, self.size, self.size) for x in images[start : start + self.batch]]
            batch = torch.from_numpy(np.stack(squares)).to(self.device).permute(0, 3, 1, 2)
            rows.append(self.network(imagenet_scaled(batch)).cpu().numpy())
        return np.concatenate(rows)


def load_backbone(settings: Extract, device: str = "cpu") -> Backbone:
    """The image network that `backbone`, `weights` and `size` name."""
    if settings.backbone not in IMAGE_WEIGHTS:
        raise UserError(
            f"backbone={settings.backbone} embeds no single images; use {', '.join(IMAGE_WEIGHTS)}"
        )
    source = settings.weights or IMAGE_WEIGHTS[settings.backbone]
    if settings.backbone == "dinov2":
        return Backbone(_pretrained_dinov2(source, device), settings.size, device)
    network = pretrained_resnet(settings.backbone, source).to(device).eval()
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    return Backbone(network, settings.size, device)
