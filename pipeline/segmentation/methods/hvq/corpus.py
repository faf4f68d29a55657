"""The ticks of all recordings in one array, and the few operations that every part needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from numba import njit

from pipeline.segmentation.methods.method import one_hot, relative_times
from pipeline.segments import Floats, Ints


@dataclass(frozen=True)
class Corpus:
    """Recordings joined end to end; recording i is ticks[bounds[i]:bounds[i + 1]]."""

    ticks: Floats  # (ticks, width)
    bounds: Ints

    @classmethod
    def join(cls, recordings: Sequence[Floats]) -> Self:
        return cls(np.concatenate(recordings), np.cumsum([0, *map(len, recordings)]))

    @cached_property
    def spans(self) -> list[slice]:
        return [slice(start, stop) for start, stop in pairwise(self.bounds.tolist())]

    @cached_property
    def progress(self) -> Floats:
        """How far through its recording each tick is, between 0 and 1."""
        return relative_times(np.diff(self.bounds))

    @cached_property
    def directions(self) -> Floats:
        """The ticks, smoothed and scaled to unit length."""
        return unit_rows(moving_average(self.ticks, 5))

    @property
    def mean_length(self) -> float:
        return len(self.ticks) / len(self.spans)

    def totals(self, values: Floats) -> Floats:
        """(ticks, columns) → (recordings, columns). As products, which are faster than sums."""
        ones = np.ones(len(values), np.float32)
        return np.stack([ones[span] @ values[span] for span in self.spans])

    def first(self, recordings: int) -> Self:
        return type(self)(self.ticks[: self.bounds[recordings]], self.bounds[: recordings + 1])

    def sample(self, ticks: int) -> Self:
        """Evenly spread recordings that hold about so many ticks."""
        chosen = spread_sample(len(self.spans), max(1, round(ticks / self.mean_length)))
        return self.join([self.ticks[self.spans[index]] for index in chosen])

    def in_pieces(self, length: int) -> Self:
        """The same ticks, with each recording of over twice this length taken as several."""
        bounds = [0]
        for span in self.spans:
            ticks = span.stop - span.start
            pieces = round(ticks / length) if ticks > 2 * length else 1
            bounds += [span.start + ticks * (piece + 1) // pieces for piece in range(pieces)]
        return type(self)(self.ticks, np.array(bounds))


def by_time(corpus: Corpus, count: int) -> Floats:
    """The posteriors of an equal split."""
    return one_hot((corpus.progress * count).astype(np.int64), count)


def unit_rows(rows: Floats, softening: float = 1e-9) -> Floats:
    return rows / (np.sqrt(np.einsum("td,td->t", rows, rows))[:, None] + np.float32(softening))


def moving_average(rows: Floats, window: int, side: int = 0) -> Floats:
    """The mean of the rows around each one: centred, before it (side 1) or after it (side −1)."""
    return _window_means(
        np.require(rows, np.float32, ["C", "W"]), window, (1 + side) * (window // 2)
    )


@njit(cache=True, nogil=True)
def _window_means(rows: Floats, window: int, before: int) -> Floats:
    """The first and last row repeat. SciPy's filter takes five times as long along this axis."""
    means, sums, last = np.empty_like(rows), np.zeros(rows.shape[1]), len(rows) - 1
    for row in range(1 - window, len(rows)):
        entering, leaving = min(max(row - before + window - 1, 0), last), max(row - before, 0)
        for column in range(len(sums)):
            sums[column] += rows[entering, column]
        for column in range(len(sums) if row >= 0 else 0):
            means[row, column] = sums[column] / window
            sums[column] -= rows[leaving, column]
    return means


def run_bounds(classes: Ints, corpus: Corpus) -> Ints:
    """The start of each run of one class within a recording, followed by the total length."""
    return np.union1d(np.flatnonzero(np.diff(classes)) + 1, corpus.bounds)


def spread_sample(total: int, limit: int) -> Ints:
    """At most `limit` indices, evenly spread over range(total)."""
    return np.linspace(0, total - 1, min(total, limit)).round().astype(np.int64)


def mutual_information(counts: Floats) -> float:
    """Between the rows and columns of a table of counts, in nats."""
    return entropy(counts.sum(axis=0)) + entropy(counts.sum(axis=1)) - entropy(counts)


def entropy(counts: Floats) -> float:
    shares = counts / counts.sum(dtype=np.float64)
    return float(-np.sum(shares * np.log(shares + 1e-12)))
