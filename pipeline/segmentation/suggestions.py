"""Which recordings are most worth labelling next."""

from collections.abc import Sequence

import numpy as np

from pipeline.segmentation.decoding.certainty import step_posteriors
from pipeline.segmentation.examples import Examples
from pipeline.segmentation.scores import FrameScores, Structure

SUGGESTIONS = 5


def label_next(
    scores: Sequence[FrameScores], structure: Structure, examples: Examples | None
) -> list[int]:
    """The places of the recordings with the most frames in doubt, the best first."""
    doubt = {
        place: float(np.sum(1 - step_posteriors(own.ticks(structure), structure).max(axis=1)))
        for place, own in enumerate(scores)
        if examples is None or place not in examples.frames
    }
    return sorted(doubt, key=lambda place: -doubt[place])[:SUGGESTIONS]
