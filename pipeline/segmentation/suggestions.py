"""Which recordings are most worth labelling next."""

from collections.abc import Sequence

import numpy as np

from pipeline.segmentation.examples import Examples
from pipeline.segmentation.scores import FrameScores, Structure, step_frames

SUGGESTIONS = 5


def label_next(
    scores: Sequence[FrameScores], structure: Structure, examples: Examples | None
) -> list[int]:
    """The places of the recordings that show the most of every step, the best first.

    Those of which the model is least sure teach less: they tend to be odd or cut short.
    """
    frames = np.array([step_frames(own, structure.hierarchy, structure.steps) for own in scores])
    coverage = np.sqrt(frames / (frames.mean(axis=0) + 1)).sum(axis=1)
    taught = examples.frames if examples else {}
    ranked = np.argsort(-coverage, kind="stable").tolist()
    return [place for place in ranked if place not in taught][:SUGGESTIONS]
