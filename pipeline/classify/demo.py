"""Synthetic clips whose class is a shape and a direction: one frame tells only the shape."""

from itertools import product
from pathlib import Path

import cv2
import numpy as np

from pipeline.video.reading import Image
from pipeline.video.writing import write_video

SIDE, FRAMES, SPEED = 96, 12, 2
COLOURS = {"red-disc": (230, 60, 40), "blue-square": (60, 110, 255)}
DIRECTIONS = {"left": -1, "right": 1, "up": -1, "down": 1}
SIDEWAYS, UPRIGHT = ("left", "right"), ("up", "down")  # only the second survive a mirror


def _clip(shape: str, direction: int, rng: np.random.Generator) -> list[Image]:
    background = cv2.GaussianBlur(rng.integers(0, 160, (SIDE, SIDE, 3), np.uint8), (0, 0), 1.5)
    # The path is drawn first and then given a direction, so one frame tells nothing of that.
    middle, y, radius = (
        int(rng.integers(36, 60)),
        int(rng.integers(30, 66)),
        int(rng.integers(12, 18)),
    )
    images = []
    for x in (middle + SPEED * (np.arange(FRAMES) - FRAMES // 2))[::direction].tolist():
        image = np.array(background, np.uint8)
        if shape.endswith("disc"):
            cv2.circle(image, (x, y), radius, COLOURS[shape], -1)
        else:
            cv2.rectangle(
                image, (x - radius, y - radius), (x + radius, y + radius), COLOURS[shape], -1
            )
        images.append(image)
    return images


def write_demo(
    folder: Path,
    seed: int = 0,
    training: int = 8,
    testing: int = 4,
    directions: tuple[str, str] = SIDEWAYS,
) -> None:
    """The clips of each class are named train_0, train_1… and test_0, test_1…"""
    rng = np.random.default_rng(seed)
    names = [f"train_{n}" for n in range(training)] + [f"test_{n}" for n in range(testing)]
    for shape, direction, name in product(COLOURS, directions, names):
        images = _clip(shape, DIRECTIONS[direction], rng)
        if direction in UPRIGHT:
            images = [np.ascontiguousarray(image.swapaxes(0, 1)) for image in images]
        write_video(folder / f"{shape}-{direction}" / f"{name}.mp4", images)
