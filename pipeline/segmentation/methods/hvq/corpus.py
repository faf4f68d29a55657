"""The ticks of all recordings in one array, and the few operations that every part needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from pipeline.segmentation.methods.method import relative_times
from pipeline.segments import Floats, Ints


@dataclass(frozen=True)
class Corpus:
    """Recordings joined end to end; recording i is ticks[bounds[i]:bounds[i + 1]]."""

    ticks: Floats
    bounds: Ints

    @classmethod
    def join(cls, recordings: Sequence[Floats]) -> Self:
        return cls(np.concatenate(recordings), np.cumsum([0, *map(len, recordings)]))

    @cached_property
    def spans(self) -> list[slice]:
        return [slice(a, b) for a, b in zip(self.bounds[:-1], self.bounds[1:], strict=True)]

    @cached_property
    def progress(self) -> Floats:
        """How far through its recording each tick is, between 0 and 1."""
        return relative_times(np.diff(self.bounds))


def unit_rows(rows: Floats, softening: float = 1e-9) -> Floats:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + softening)


def moving_average(rows: Floats, window: int) -> Floats:
    """Centred mean over an odd number of rows, with the first and last row repeated."""
    padded = rows[np.clip(np.arange(len(rows) + window - 1) - window // 2, 0, len(rows) - 1)]
    return np.mean([padded[i : i + len(rows)] for i in range(window)], axis=0)


def run_bounds(labels: Ints, corpus: Corpus) -> Ints:
    """The start of each run of equal labels within a recording, followed by the total length."""
    return np.union1d(np.flatnonzero(np.diff(labels)) + 1, corpus.bounds)


def spread_sample(total: int, limit: int) -> Ints:
    """At most `limit` indices, evenly spread over range(total)."""
    return np.linspace(0, total - 1, min(total, limit)).round().astype(np.int64)
