"""Dense optical flow, and the ways two-stream networks store and stack it.

A field is height × width × 2: the displacement (dx, dy) of each point, in pixels.
"""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from pipeline.segments import Floats
from pipeline.video.reading import Image

Estimator = Callable[[Image, Image], Floats]


def grey(image: Image) -> Image:
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))


def flow_estimator(method: str) -> Estimator:
    """A function from two grey images to the field that leads from the first to the second."""
    start: Any = None  # no first guess
    if method == "farneback":
        return lambda a, b: np.asarray(
            cv2.calcOpticalFlowFarneback(a, b, start, 0.5, 3, 15, 3, 5, 1.2, 0)
        )
    presets = {
        "dis": cv2.DISOPTICAL_FLOW_PRESET_FAST,
        "dis-medium": cv2.DISOPTICAL_FLOW_PRESET_MEDIUM,
    }
    dis = cv2.DISOpticalFlow.create(presets[method])
    return lambda a, b: np.asarray(dis.calc(a, b, start))
