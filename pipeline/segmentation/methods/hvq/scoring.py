"""Score a recording's frames with a trained default model."""

from dataclasses import fields
from typing import Any

import numpy as np
import torch
from numba import njit

from pipeline.nn.weights import restored
from pipeline.segmentation.methods.hvq.alignment import clock_prior
from pipeline.segmentation.methods.hvq.corpus import moving_average
from pipeline.segmentation.methods.hvq.encoder import Encoder
from pipeline.segmentation.methods.hvq.front_end import SMOOTHING, FrontEnd
from pipeline.segmentation.methods.hvq.standardising import Standardiser
from pipeline.segmentation.methods.method import Scorer, Weights, relative_times
from pipeline.segmentation.scores import FrameScores, pool
from pipeline.segments import Floats

# Format 1 had neither movement nor context, and standardised each recording wholly by itself.
FORMAT_1: dict[str, Any] = {
    "mean": [0.0],
    "deviation": [1.0],
    "own_share": [1.0],
    "part_doubt": [0.0],
    "short_frames": [1.0],
    "long_frames": [np.inf],
    "baseline_ticks": [2**30],
    "spike_reach": [np.inf],
    "zeros_are_gaps": [True],
    "movement_ticks": [5],
    "movement_mean": [],
    "movement_projection": [],
    "context_projection": [],
    "softening": [0.1],
    "gain": [1.0],
    "evidence": [0.25],
    "detail": [0.5],
    "clock": [0.0],
}


def front_end_weights(front_end: FrontEnd) -> Weights:
    values = vars(front_end.standardise) | vars(front_end)
    return {name: np.atleast_1d(v) for name, v in values.items() if name != "standardise"}


def _from_weights(kind: Any, weights: Weights, **others: Any) -> Any:
    stored = (field for field in fields(kind) if field.name not in others)
    values = {
        field.name: weights[field.name].item()
        if field.type in (int, float, bool)
        else weights[field.name]
        for field in stored
    }
    return kind(**values, **others)


def scorer(weights: Weights, device: str) -> Scorer:
    """Always on the CPU: it is quick, and a saved model then repeats the run's segments exactly."""
    weights = {name: np.array(value) for name, value in FORMAT_1.items()} | weights
    standardise = _from_weights(Standardiser, weights)
    front_end = _from_weights(FrontEnd, weights, standardise=standardise)
    encoder = restored(lambda _: Encoder(weights["encoder.codes"]), weights, "cpu", "encoder.")
    evidence, detail, clock = (weights[name].item() for name in ("evidence", "detail", "clock"))
    directions = weights["whitening"] @ weights["encoder.codes"].T * detail
    pooling = standardise.pooling

    def score(features: Floats) -> FrameScores:
        pooled = standardise(features)
        embedded = encoder(torch.from_numpy(front_end.ticks(pooled) @ weights["whitening"]))
        tick_scores = (evidence * embedded).log_softmax(dim=1).numpy()
        # The time within a part of a recording, or within several joined, says nothing.
        shortest, longest = weights["clock_frames"] if clock else (0, 0)
        if shortest <= len(features) <= longest:
            progress = relative_times([len(tick_scores)])
            tick_scores += clock_prior(progress, weights["usual_progress"], clock)
        # The ticks give the slow part of the frames' scores, and the frames only what ticks blur.
        extents = front_end.frame_extents(features, pooled, directions)
        blurred = moving_average(pool(extents, np.arange(0, len(extents), pooling)), SMOOTHING)
        log_scores = _add_between_ticks(extents, tick_scores - blurred, pooling)
        codes = tick_scores.argmax(axis=1).repeat(pooling)[: len(features)]
        compact = torch.from_numpy(log_scores).clamp_(-1e4, 1e4).half()  # NumPy's cast is slow
        return FrameScores(compact.numpy(), codes, tick_scores)

    return score


@njit(cache=True, nogil=True)
def _add_between_ticks(frames: Floats, ticks: Floats, pooling: int) -> Floats:
    """Add the ticks' values, interpolated to the frames, in place."""
    for frame in range(len(frames)):
        position = min(max((frame + 0.5) / pooling - 0.5, 0), len(ticks) - 1)
        before = int(position)
        after, part = min(before + 1, len(ticks) - 1), np.float32(position - before)
        for code in range(frames.shape[1]):
            frames[frame, code] += ticks[before, code] + part * (
                ticks[after, code] - ticks[before, code]
            )
    return frames
