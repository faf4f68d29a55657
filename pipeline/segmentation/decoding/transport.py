"""ASOT's temporally consistent, unbalanced optimal transport (Xu and Gould, CVPR 2024)."""

import numpy as np

from pipeline.segmentation.decoding.config import Transport
from pipeline.segments import Floats

RADIUS = 0.04  # of the recording's length
ITERATIONS = 25
TINY = 1e-12


def _neighbour_sums(values: Floats, reach: int) -> Floats:
    """Each row's sum over the other rows within `reach`, by a running sum."""
    running = np.zeros((len(values) + 2 * reach + 1, values.shape[1]))
    np.cumsum(values, axis=0, out=running[reach + 1 : reach + 1 + len(values)])
    running[reach + 1 + len(values) :] = running[reach + len(values)]
    return running[2 * reach + 1 :] - running[: len(values)] - values


def transport_plan(cost: Floats, weights: Transport) -> Floats:
    """(frames, steps) costs → each frame's probabilities of the steps, by mirror descent."""
    frames, steps = cost.shape
    distance = np.abs(np.arange(frames)[:, None] / frames - np.arange(steps) / steps)
    frame_cost = (1 - weights.smoothness) * (cost + weights.order * distance)
    plan = np.full((frames, steps), 1 / (frames * steps))
    rate = 0.0
    for iteration in range(ITERATIONS):
        disagreement = _neighbour_sums(1 / frames - plan, int(RADIUS * frames)) / RADIUS
        gradient = (
            weights.smoothness * disagreement
            + frame_cost
            + weights.entropy * np.log(plan + TINY)
            + weights.balance * (np.log(steps * plan.sum(axis=0) + TINY) + 1)
        )
        if iteration == 0:
            # On a long recording the entropy term can make every entry negative.
            rate = 4 / max(float(gradient.max()), 0.1)
        plan *= np.exp(-rate * (gradient - gradient.min(axis=1, keepdims=True)))
        plan += TINY**3
        plan /= frames * plan.sum(axis=1, keepdims=True)
    return plan * frames
