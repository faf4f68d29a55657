"""Describe a flow field by a short vector that needs no training.

Some columns say where things move, which tells steps apart under a fixed camera. The others say
how they move, wherever that is and whether to the left or the right.
"""

import cv2
import numpy as np

from pipeline.segments import Floats
from pipeline.video.reading import Image

CHANGE = 4.0  # grey levels by which a spot must change for its flow to count in full
SLOPES = 6
SPEEDS = (0.025, 0.05, 0.1, 0.2, 0.4)  # shorter sides of the frame a second


def where_changed(velocity: Floats, before: Image, after: Image) -> Floats:
    """Estimators spread flow over plain areas, where nothing can be seen to move."""
    change = cv2.blur(cv2.absdiff(before, after).astype(np.float32), (5, 5))
    return velocity * np.minimum(change / np.float32(CHANGE), 1)[..., None]


def _cell_means(maps: list[Floats], across: int, down: int) -> Floats:
    return np.ravel(cv2.resize(np.dstack(maps), (across, down), interpolation=cv2.INTER_AREA))


def _centre_and_spread(energy: Floats) -> list[float]:
    """Of a profile along one axis, as shares of its length."""
    places, weights = (np.arange(len(energy)) + 0.5) / len(energy), energy + 1e-6
    centre = np.average(places, weights=weights)
    return [float(centre), float(np.average((places - centre) ** 2, weights=weights) ** 0.5)]


def describe_motion(velocity: Floats) -> Floats:
    dx, dy = velocity[::2, ::2, 0], velocity[::2, ::2, 1]
    energy = dx**2 + dy**2
    speed = np.sqrt(energy)
    right, left, down, up = (np.maximum(part, 0) for part in (dx, -dx, dy, -dy))
    slope = ((np.arctan2(dy, np.abs(dx)) / np.pi + 0.5) * SLOPES).astype(int).clip(0, SLOPES - 1)
    bins = np.digitize(speed, SPEEDS) * SLOPES + slope
    amounts = [
        _cell_means([right, left, down, up], 3, 3),
        _cell_means([speed], 4, 4),
        _cell_means([right + left, down, up], 1, 8),
        np.bincount(bins.ravel(), speed.ravel(), SLOPES * (len(SPEEDS) + 1)) / speed.size,
    ]
    places = [_centre_and_spread(energy.sum(axis)) for axis in (0, 1)]
    # The root keeps a few fast movements from hiding the many slow ones.
    return np.concatenate([np.sqrt(np.concatenate(amounts)), *places])
