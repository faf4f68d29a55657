"""Vectors at a low rate, kept on disk while a video streams, and read back at the rows' times."""

from array import array
from functools import lru_cache
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d

from pipeline.segments import Floats
from pipeline.video.rows import Times

REACH = 4  # standard deviations at which the Gaussian is cut off


@lru_cache(1)
def projection(inputs: int, outputs: int) -> Floats:
    """Random signs, the same for every video, keep distances nearly as they were."""
    # NumPy promises that the stream of RandomState never changes.
    signs = np.random.RandomState(0).choice([-1, 1], (inputs, outputs))
    return (signs / np.sqrt(outputs)).astype(np.float32)


class Track:
    def __init__(self, file: Path, smoothing: float = 0, limit: int | None = None) -> None:
        """`smoothing` is the standard deviation of a Gaussian, in samples.

        Vectors of more than `limit` columns are projected to that many.
        """
        self._file, self._smoothing, self._limit = file, smoothing, limit
        self._times = array("d")
        self.columns = 0

    def extend(self, times: list[float], vectors: Floats) -> None:
        if self._limit and self._limit < vectors.shape[1]:
            vectors = vectors @ projection(vectors.shape[1], self._limit)
        self._times.extend(times)
        self.columns = vectors.shape[1]
        with self._file.open("ab") as file:
            file.write(vectors.astype(np.float32).tobytes())

    def at(self, times: Times) -> Floats:
        """Linear interpolation at increasing times; constant beyond the ends."""
        count, margin = len(self._times), int(np.ceil(REACH * self._smoothing)) + 1
        places = np.interp(times, self._times, np.arange(count))
        start, stop = max(0, int(places[0]) - margin), min(count, int(places[-1]) + margin + 1)
        values = np.fromfile(
            self._file, np.float32, (stop - start) * self.columns, offset=4 * start * self.columns
        ).reshape(-1, self.columns)
        if self._smoothing:
            values = gaussian_filter1d(values, self._smoothing, axis=0, truncate=REACH)
        before = places.astype(int)
        share = (places - before).astype(np.float32)[:, None]
        after = np.minimum(before + 1, count - 1)
        return (1 - share) * values[before - start] + share * values[after - start]
