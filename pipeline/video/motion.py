"""Describe a flow field by a short vector that needs no training."""

import cv2
import numpy as np

from pipeline.segments import Floats

GRID = 4


def describe_motion(velocity: Floats) -> Floats:
    dx, dy = velocity[..., 0], velocity[..., 1]
    parts = np.maximum(np.dstack([dx, -dx, dy, -dy]), 0)
    cells = cv2.resize(parts, (GRID, GRID), interpolation=cv2.INTER_AREA)
    return np.sqrt(np.concatenate([cells.ravel(), cells.mean(axis=(0, 1))]))
