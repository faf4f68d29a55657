"""The baseline that ignores the features: K equal parts."""

from collections.abc import Sequence

import numpy as np

from pipeline.segmentation.methods.declaration import Method
from pipeline.segmentation.methods.method import (
    EpochHook,
    Fit,
    Scorer,
    Settings,
    Weights,
    best_of,
    flat_hierarchy,
)
from pipeline.segmentation.scores import FrameScores
from pipeline.segments import Floats, equal_split
from pipeline.support.parameters import Parameters

ELSEWHERE = -10.0  # the log-score of a step outside its own part


def fit(sequences: Sequence[Floats], settings: Settings[Parameters], on_epoch: EpochHook) -> Fit:
    return Fit({"steps": np.array([settings.steps])}, flat_hierarchy(settings.steps), ordered=True)


def scorer(weights: Weights, device: str) -> Scorer:
    steps = int(weights["steps"][0])

    def score(features: Floats) -> FrameScores:
        parts = equal_split(len(features), steps).to_frames()
        return best_of(np.where(parts[:, None] == np.arange(steps), 0, ELSEWHERE))

    return score


METHOD = Method(fit, scorer, decoder="argmax", seeded=False)
