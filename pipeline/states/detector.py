"""DETR (Carion et al., 2020), a pretrained object detector, as transformers builds it."""

import difflib
import re
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from safetensors.torch import load_file

from pipeline.segments import Floats
from pipeline.support.errors import UserError, reading
from pipeline.support.files import read_json
from pipeline.video.backbones import fetch, imagenet_scaled
from pipeline.video.reading import Image

CURE = "set detect.weights to a DETR with a ResNet-50, such as facebook/detr-resnet-50"
# COCO's list has these, but none of its images is annotated with them.
NEVER_ANNOTATED = {
    *("street sign", "hat", "shoe", "eye glasses", "plate"),
    *("mirror", "window", "desk", "door", "blender"),
}
BACKBONE = "model.backbone.conv_encoder.model."
# From timm's names, which the published weights have, to those of transformers' own ResNet.
RENAMES = (
    (r"^conv1", "embedder.embedder.convolution"),
    (r"^bn1", "embedder.embedder.normalization"),
    (r"^layer(\d)", lambda found: f"encoder.stages.{int(found[1]) - 1}.layers"),
    (r"conv(\d)", lambda found: f"layer.{int(found[1]) - 1}.convolution"),
    (r"bn(\d)", lambda found: f"layer.{int(found[1]) - 1}.normalization"),
    (r"downsample\.0", "shortcut.convolution"),
    (r"downsample\.1", "shortcut.normalization"),
)


def known_classes(source: str) -> dict[int, str]:
    with reading(source, CURE):
        listed = read_json(fetch(source, "config.json"))["id2label"]
    unused = NEVER_ANNOTATED if set(listed.values()) >= NEVER_ANNOTATED else set()
    return {int(n): name for n, name in listed.items() if name != "N/A" and name not in unused}


def class_number(name: str, classes: dict[int, str]) -> int:
    numbers = {known.lower().replace("_", " "): number for number, known in classes.items()}
    if (wanted := name.lower().replace("_", " ").strip()) in numbers:
        return numbers[wanted]
    guess = "".join(f" (did you mean {n}?)" for n in difflib.get_close_matches(wanted, numbers, 1))
    raise UserError(
        f"--object {name}: the detector does not know it{guess}; give --boxes, or use one of "
        + ", ".join(sorted(numbers))
    )


def _renamed(key: str) -> str:
    if not key.startswith(BACKBONE):
        return key
    name = key.removeprefix(BACKBONE)
    for pattern, replacement in RENAMES:
        name = re.sub(pattern, replacement, name)
    return BACKBONE + name


@dataclass(frozen=True)
class Detector:
    network: Any
    device: str

    @classmethod
    def load(cls, source: str, device: str) -> Self:
        """The published configuration asks for timm, which needs torchvision. This one does not."""
        from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig
        from transformers.utils import logging

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        with reading(source, CURE):
            stated = read_json(fetch(source, "config.json"))
            if stated["model_type"] != "detr" or stated.get("dilation"):
                raise UserError(f"holds another network; {CURE}")
            resnet = ResNetConfig.from_dict({"out_features": ["stage4"]})
            own: dict[str, Any] = {"backbone_config": resnet, "backbone_kwargs": None}
            own |= {"backbone": None, "use_timm_backbone": False, "use_pretrained_backbone": False}
            weights = load_file(fetch(source, "model.safetensors"))
            loaded: Any = DetrForObjectDetection.from_pretrained(
                None,
                config=DetrConfig(**stated | own),
                state_dict={_renamed(key): value for key, value in weights.items()},
                output_loading_info=True,
            )
            network, report = loaded
            unused = [key for key in report["unexpected_keys"] if "num_batches" not in key]
            if report["missing_keys"] or unused:  # transformers would go on with random weights
                raise UserError(f"holds another network; {CURE}")
        return cls(network.to(device, memory_format=torch.channels_last).eval(), device)

    @torch.inference_mode()
    def detect(self, image: Image) -> Floats:
        """Rows of class, score, x1, y1, x2 and y2, in fractions of the image."""
        pixels = torch.from_numpy(image[None]).to(self.device).permute(0, 3, 1, 2)
        output = self.network(imagenet_scaled(pixels))
        scores, classes = output.logits[0].softmax(1)[:, :-1].max(1)  # the last is "no object"
        centres, sizes = output.pred_boxes[0].split(2, 1)
        corners = torch.cat([centres - sizes / 2, centres + sizes / 2], 1).clamp(0, 1)
        return np.column_stack([part.cpu().numpy() for part in (classes, scores, corners)])
