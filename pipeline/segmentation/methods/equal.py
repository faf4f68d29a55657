"""The baseline that ignores the features: K equal parts."""

from collections.abc import Sequence

import numpy as np

from pipeline.segmentation.methods.clustering import hard_scores
from pipeline.segmentation.methods.declaration import Method
from pipeline.segmentation.methods.method import (
    EpochHook,
    Fit,
    Scorer,
    Settings,
    Weights,
    flat_hierarchy,
)
from pipeline.segments import Floats, equal_split
from pipeline.support.parameters import Parameters


def fit(sequences: Sequence[Floats], settings: Settings[Parameters], on_epoch: EpochHook) -> Fit:
    return Fit({"steps": np.array([settings.steps])}, flat_hierarchy(settings.steps), ordered=True)


def scorer(weights: Weights, device: str) -> Scorer:
    steps = int(weights["steps"][0])
    return lambda features: hard_scores(equal_split(len(features), steps).to_frames(), steps)


METHOD = Method(fit, scorer, decoder="argmax", seeded=False)
