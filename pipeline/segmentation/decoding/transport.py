"""ASOT's temporally consistent, unbalanced optimal transport (Xu and Gould, CVPR 2024).

Written in the words that NumPy and PyTorch share: training keeps its tensors on their device, and
decoding need not load PyTorch.
"""

from types import ModuleType
from typing import Any, TypeVar

import numpy as np

from pipeline.segmentation.decoding.config import Transport

Array = TypeVar("Array", bound=Any)

RADIUS = 0.04  # of the recording's length
ITERATIONS = 25
TINY = 1e-12


def _neighbour_sums(values: Array, reach: int, running: Array) -> Array:
    """Each column's sum over the other columns within `reach`. `running` starts with zeros."""
    frames = values.shape[-1]
    sums = values.cumsum(-1)
    running[..., reach + 1 : reach + 1 + frames] = sums
    running[..., reach + 1 + frames :] = sums[..., -1:]
    return running[..., 2 * reach + 1 :] - running[..., :frames] - values


def transport_plan(cost: Array, weights: Transport, library: ModuleType = np) -> Array:
    """(..., frames, steps) costs → each frame's probabilities of the steps, by mirror descent."""
    *batch, frames, steps = cost.shape
    kind = {"dtype": library.float64, "device": cost.device}
    reach = int(RADIUS * frames)
    # Time is the last axis from here on, which makes the running sums fast.
    plan = library.full((*batch, steps, frames), 1 / (frames * steps), **kind)
    running = library.zeros((*batch, steps, frames + 2 * reach + 1), **kind)
    times, places = (library.arange(count, **kind) / count for count in (frames, steps))
    frame_cost = library.zeros_like(plan)
    frame_cost += (1 - weights.smoothness) * (
        cost.mT + weights.order * abs(times - places[:, None])
    )
    for iteration in range(ITERATIONS):
        gradient = _neighbour_sums(1 / frames - plan, reach, running)
        gradient *= weights.smoothness / RADIUS
        gradient += frame_cost
        gradient += weights.entropy * library.log(plan + TINY)
        gradient += weights.balance * (library.log(steps * plan.sum(-1)[..., None] + TINY) + 1)
        if iteration == 0:
            # On a long recording the entropy term can make every entry negative.
            rate = 4 / library.amax(gradient, (-2, -1))[..., None, None].clip(0.1)
        plan *= library.exp(rate * (library.amin(gradient, -2)[..., None, :] - gradient))
        plan += TINY**3
        plan /= frames * plan.sum(-2)[..., None, :]
    return plan.mT * frames
