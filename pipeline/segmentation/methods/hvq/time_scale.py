"""How many frames to average into a tick, and whether a recording holds one go or many."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from pipeline.segmentation.methods.hvq.config import Hvq
from pipeline.segmentation.methods.hvq.em import FEWEST_TO_HOLD_OUT
from pipeline.segmentation.methods.hvq.search import by_cluster, fit_candidate
from pipeline.segmentation.methods.hvq.standardising import (
    fit_standardiser,
    usual_length,
    whole_ones,
)
from pipeline.segmentation.methods.hvq.view import View, view_of
from pipeline.segmentation.scores import frames_per_tick
from pipeline.segments import Floats

FEWEST_TICKS, MOST_TICKS = 2, 30  # in a step of the stated duration
FADED = 0.2  # of the strongest octave's variance
RECORDINGS, MOST_ROWS, MOST_CHANNELS = 12, 2**15, 128  # that are looked at
FEWEST_ROUNDS = 4  # horizons in a recording, before it is tried as a log
PIECES, LONGEST_PIECE = 24, 1000  # of logs, which stand in for recordings; in ticks
TRIAL_SIZES, TRIAL_TICKS = (24, 10), 4000
CLEAR, LEAST_CLEAR = 2.0, 0.1  # what a log's steps must explain: this over its rounds, or this
SWING = -0.3  # the autocorrelation, half a period apart, of a signal that oscillates


class Ticks(NamedTuple):
    """The fewest and the most frames that a tick may have."""

    least: int = 1
    most: int = 2**30

    @classmethod
    def of(cls, pooling: int | None, step_frames: float | None = None) -> Self:
        """From what the user stated."""
        if pooling:
            return cls(pooling, pooling)
        if step_frames:
            return cls(*(max(1, int(step_frames / ticks)) for ticks in (MOST_TICKS, FEWEST_TICKS)))
        return cls()

    def nearest(self, pooling: int) -> int:
        return min(max(pooling, self.least), self.most)


def choose_view(
    recordings: Sequence[Floats], steps: int, ticks: Ticks, options: Hvq, one_go: bool = False
) -> View:
    """A few hundred ticks a recording, unless they are logs. `one_go` rules that out."""
    logs = None if one_go else as_logs(recordings, steps, ticks, options)
    pooling = ticks.nearest(frames_per_tick(usual_length(recordings), steps))
    return logs or view_of(recordings, pooling, steps, options)


def as_logs(recordings: Sequence[Floats], steps: int, ticks: Ticks, options: Hvq) -> View | None:
    """Short ticks, if the recordings are logs in which short steps keep recurring.

    Fast noise keeps recurring too, so a log's steps must be clear. The more often the signal goes
    round, the less likely it is that a few long steps lie behind it. One or two long files are
    logs more often than many are.
    """
    lengths = list(map(len, recordings))
    usual, reach = usual_length(recordings), horizon(recordings)
    if usual <= FEWEST_ROUNDS * reach:
        return None
    short = ticks.nearest(round(reach**0.5 / 5))
    piece = int(max(reach, min(sum(lengths) / PIECES, usual, LONGEST_PIECE * short)))
    view = view_of(recordings, short, steps, options, piece_frames=piece)
    trial = view.corpus.sample(TRIAL_TICKS)
    start = by_cluster(trial, TRIAL_SIZES[0], np.random.default_rng(0))
    found = fit_candidate(trial, start, TRIAL_SIZES, variants=True).steps
    bar = CLEAR * reach / usual / (2 if len(recordings) < FEWEST_TO_HOLD_OUT else 1)
    return view if view.explained(trial, found.posteriors) > max(LEAST_CLEAR, bar) else None


def horizon(recordings: Sequence[Floats]) -> int:
    """The number of frames beyond which the signal shows nothing new.

    The variance is split into octaves of time by Haar wavelets. One go at a procedure varies at
    every scale up to its own length, and a log of many does not.
    """
    pooling = max(1, int(usual_length(recordings)) // MOST_ROWS)
    tables, variances = _standardised(recordings, pooling), [0.0]
    while np.median(list(map(len, tables))) >= 2:
        pairs = [(table[:-1:2], table[1::2]) for table in tables if len(table) > 1]
        variances.append(float(np.mean(np.concatenate([a - b for a, b in pairs]) ** 2)))
        tables = [(a + b) / 2 for a, b in pairs]
    return pooling << int(np.flatnonzero(np.array(variances) >= FADED * max(variances))[-1])


def oscillates(recordings: Sequence[Floats]) -> bool:
    """Whether the channels swing to and fro within a few frames, as raw signals do."""
    rows = np.concatenate(_standardised([x[:2000] for x in recordings[:4]], 1))
    lags = range(1, min(32, len(recordings[0]) // 20))
    return any(np.vdot(rows[lag:], rows[:-lag]) < SWING * np.vdot(rows, rows) for lag in lags)


def _standardised(recordings: Sequence[Floats], pooling: int) -> list[Floats]:
    some = (recordings[i] for i in whole_ones(recordings, RECORDINGS))
    narrow = [x[:, :: 1 + x.shape[1] // MOST_CHANNELS] for x in some]
    standardise = fit_standardiser(narrow, pooling, 2**30)
    return [standardise(x).means for x in narrow]
