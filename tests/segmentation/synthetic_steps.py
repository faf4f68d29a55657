"""Synthetic recordings with clear steps, and their score."""

import numpy as np

from benchmarks.labelled_sets import matched_scores
from pipeline.segments import Segments


def from_transcripts(transcripts, shortest=60):
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(np.max(np.concatenate(transcripts)) + 1, 16))
    truths = [
        np.repeat(steps, rng.integers(shortest, 3 * shortest, len(steps))) for steps in transcripts
    ]
    return [centres[truth] + rng.normal(size=(len(truth), 16)) for truth in truths], truths


def mof(truths, predictions):
    return matched_scores(map(Segments.from_frames, truths), predictions)["mof"]
