"""Dense optical flow, and the ways two-stream networks store and stack it.

A field is height × width × 2: the displacement (dx, dy) of each point, in pixels.
"""

from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from pipeline.segments import Floats
from pipeline.video.reading import Image
from pipeline.video.tvl1 import tvl1_flow

Estimator = Callable[[Image, Image], Floats]

BOUND = 20  # pixels at which stored flow is clipped
ZERO = 127  # a level of its own, so that stillness stays still and mirrors exactly
DIS = {"dis": cv2.DISOPTICAL_FLOW_PRESET_FAST, "dis-medium": cv2.DISOPTICAL_FLOW_PRESET_MEDIUM}


def grey(image: Image) -> Image:
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))


def flow_estimator(method: str) -> Estimator:
    """A function from two grey images to the field that leads from the first to the second."""
    guess: Any = None
    if method == "tvl1":
        return tvl1_flow
    if method == "farneback":
        pyramid_and_windows = 0.5, 3, 15, 3, 5, 1.2, 0
        return lambda a, b: np.asarray(
            cv2.calcOpticalFlowFarneback(a, b, guess, *pyramid_and_windows)
        )
    dis = cv2.DISOpticalFlow.create(DIS[method])
    return lambda a, b: np.asarray(dis.calc(a, b, guess))


def to_levels(field: Floats) -> NDArray[np.uint8]:
    return np.rint(np.clip(field / BOUND, -1, 1) * ZERO + ZERO).astype(np.uint8)


def from_levels(levels: NDArray[np.uint8]) -> Floats:
    return (levels.astype(np.float32) - ZERO) * np.float32(BOUND / ZERO)


def _along_trajectories(fields: Sequence[Floats], pixels: float) -> list[Floats]:
    height, width = fields[0].shape[:2]
    places = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)
    followed = []
    for field in fields:
        moves = cv2.remap(
            field, places[..., 0], places[..., 1], cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
        )
        followed.append(np.asarray(moves, np.float32))
        places = places + pixels * followed[-1]
    return followed


def stack_fields(
    fields: Sequence[Floats], trajectories: bool, subtract_mean: bool, pixels: float = 1
) -> Floats:
    """fields × 2 × height × width. `pixels` is the length of a unit of flow on the grid."""
    sampled = _along_trajectories(fields, pixels) if trajectories else fields
    stack = np.array([field.transpose(2, 0, 1) for field in sampled])
    if subtract_mean:
        stack -= np.array([cv2.mean(field)[:2] for field in fields], np.float32)[..., None, None]
    return stack


def mirrored(stack: Floats) -> Floats:
    """The stack of the mirrored video, in which dx changes sign."""
    return stack[..., ::-1] * np.array([-1, 1], np.float32)[:, None, None]
