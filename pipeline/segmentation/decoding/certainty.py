"""How sure the model is: a confidence for each segment, and the frames best left unassigned."""

import numpy as np

from pipeline.segmentation.decoding.chains import forward_backward
from pipeline.segmentation.scores import Structure, pool
from pipeline.segments import NONE, Floats, Segments

DOUBT = 0.3  # at full strength nearly every posterior is 1, and ranks segments less well


def log_softmax(scores: Floats) -> Floats:
    shifted = scores - scores.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def _by_step(probabilities: Floats, structure: Structure) -> Floats:
    """(ticks, states) → (ticks, steps + 1), where NONE indexes the background's column."""
    return probabilities @ np.eye(structure.steps + 1, dtype=np.float32)[structure.state_steps]


def _own_step(by_step: Floats, steps: Segments, structure: Structure) -> Floats:
    """For each frame, the probability of its step."""
    return by_step[np.arange(steps.frames) // structure.pooling, steps.to_frames()]


def _step_posteriors(ticks: Floats, structure: Structure) -> Floats:
    inference = forward_backward(DOUBT * ticks, np.array([0, len(ticks)]), structure.chain)
    return _by_step(inference.posteriors, structure)


def confidences(steps: Segments, ticks: Floats, structure: Structure) -> Floats:
    """Each segment's mean posterior of its step, times the model's reliability; 0 if unassigned."""
    own = _own_step(_step_posteriors(ticks, structure), steps, structure)
    means = structure.reliability * pool(own[:, None], steps.starts)[:, 0]
    return np.where(steps.values == NONE, 0, means.clip(0, 1))


def without_background(
    steps: Segments, ticks: Floats, structure: Structure, share: float
) -> Segments:
    """Unassign up to `share` of the frames: those that look least like their step."""
    padded = np.pad(np.exp(log_softmax(ticks)), ((1, 1), (0, 0)), mode="edge")
    resemblance = _own_step(
        _by_step(padded[:-2] + padded[1:-1] + padded[2:], structure), steps, structure
    )
    return Segments.from_frames(
        np.where(resemblance < np.quantile(resemblance, share), NONE, steps.to_frames())
    )
