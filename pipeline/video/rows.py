"""Which moments of a video the rows of its features stand for."""

import numpy as np
from numpy.typing import NDArray

from pipeline.video.config import Extract

Times = NDArray[np.float64]


def row_times(frame_times: Times, nominal_fps: float, settings: Extract) -> tuple[Times, float]:
    """The time of each row, and the mean number of rows a second."""
    fps = (len(frame_times) - 1) / frame_times[-1] if frame_times[-1] > 0 else nominal_fps
    if abs(len(frame_times) - 1 - frame_times[-1] * nominal_fps) < 0.5:
        fps = nominal_fps  # the times of a constant rate are often rounded to milliseconds
    if settings.fps:
        count = max(1, round(len(frame_times) / fps * settings.fps))
        frame_times, fps = np.arange(count) / np.float64(settings.fps), settings.fps
    return frame_times[:: settings.stride], float(fps / settings.stride)
