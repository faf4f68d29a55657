"""Measures of a segmentation that need no labels."""

from collections.abc import Sequence

import numpy as np

from pipeline.segments import Floats, Segments


def label_free_measures(
    sequences: Sequence[Floats], segmentations: Sequence[Segments]
) -> dict[str, float]:
    return {"segments_per_recording": float(np.mean([len(s) for s in segmentations]))}
