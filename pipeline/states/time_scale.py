"""The lengths of the windows and the weight of the coupling, fitted to the rate and the clips."""

from collections.abc import Sequence
from statistics import median

import numpy as np

from pipeline.states.clips import Clip
from pipeline.states.config import Cutting

CHUNKS_A_CLIP = 40
PUBLISHED_CHUNK, PUBLISHED_TRACKLET = 0.4, 0.8  # seconds
MOST_ROWS = 8  # in a chunk that is longer than the published one


def fitted_windows(cutting: Cutting, lengths: Sequence[int], fps: float, linked: bool) -> Cutting:
    """With the lengths that are not set, for clips of these numbers of rows.

    A chunk averages enough rows to tame their noise, but not so many as to lose a short action.
    Tracklets that are `linked` from boxes need time for a few detections.
    """
    rows = min(median(lengths) / CHUNKS_A_CLIP, max(MOST_ROWS, PUBLISHED_CHUNK * fps))
    chunk = cutting.chunk_seconds or float(f"{max(1, round(rows)) / fps:.4g}")
    tracklet = cutting.tracklet_seconds or (max(chunk, PUBLISHED_TRACKLET) if linked else chunk)
    return cutting.updated({"chunk_seconds": chunk, "tracklet_seconds": tracklet})


def fitted_beta(clips: Sequence[Clip]) -> float:
    """The coupling then counts its gaps in chunks, whatever the unit and the pace of the clips."""
    gaps = np.concatenate([np.diff(np.unique(clip.action_times)) for clip in clips])
    return float(f"{1 / np.median(gaps):.4g}") if len(gaps) else 1
