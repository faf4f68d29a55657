"""Link a detector's boxes into short tracklets by their overlap from frame to frame."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from pipeline.segments import Floats, Ints

MISSES = 1  # times in a row that the detector may lose an object


def overlaps(first: Floats, second: Floats) -> Floats:
    """Intersection over union for every pair of (x1, y1, x2, y2) boxes."""
    a, b = first[:, None], second[None]
    sides = np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    shared = sides.clip(0).prod(axis=-1)
    areas = (a[..., 2:] - a[..., :2]).prod(axis=-1) + (b[..., 2:] - b[..., :2]).prod(axis=-1)
    return shared / (areas - shared)


def link_boxes(
    frames: Ints, boxes: Floats, longest: int, min_overlap: float
) -> tuple[list[list[int]], Ints]:
    """The rows of each tracklet in order of time, and its half-open span in frames.

    `frames` is sorted. A tracklet takes no box that is `longest` frames or more after its first.
    """
    seen, firsts = np.unique(frames, return_index=True)
    # The detector may have run on every few frames only; a box holds until its next run.
    stride = min(int(np.median(np.diff(seen))), longest) if len(seen) > 1 else 1
    tracklets: list[list[int]] = []
    growing: list[list[int]] = []
    for frame, rows in zip(seen, np.split(np.arange(len(frames)), firsts[1:]), strict=False):
        growing = [
            tracklet
            for tracklet in growing
            if frame - frames[tracklet[0]] < longest
            and frame - frames[tracklet[-1]] <= (MISSES + 1) * stride
        ]
        overlap = overlaps(boxes[[tracklet[-1] for tracklet in growing]], boxes[rows])
        overlap[overlap < min_overlap] = 0
        pairs = zip(*linear_sum_assignment(overlap, maximize=True), strict=True)
        owners = {box: growing[owner] for owner, box in pairs if overlap[owner, box]}
        for box, row in enumerate(rows.tolist()):
            if box in owners:
                owners[box].append(row)
            else:
                tracklets.append([row])
                growing.append(tracklets[-1])

    starts, lasts = (frames[[tracklet[end] for tracklet in tracklets]] for end in (0, -1))
    following = np.append(seen, 2**62)[np.searchsorted(seen, lasts, side="right")]
    return tracklets, np.column_stack([starts, np.minimum(lasts + stride, following)])
