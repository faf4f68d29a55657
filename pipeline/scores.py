"""What training hands to decoding: frame scores, and how the steps follow one another."""

from dataclasses import dataclass

import numpy as np

from pipeline.segments import Floats, Ints

TICKS = 250  # a recording is averaged down to about this many before its order is decoded


@dataclass(frozen=True)
class FrameScores:
    """One recording's evidence."""

    log_scores: Floats  # (frames, states); higher is likelier
    codes: Ints  # (frames,) the finest code that the model assigns

    @property
    def frames(self) -> int:
        return len(self.codes)


@dataclass(frozen=True)
class Chain:
    """Log-probabilities of a Markov chain over states, one move a tick."""

    start: Floats
    transition: Floats  # (from, to)
    end: Floats


@dataclass(frozen=True)
class Structure:
    """What a decoder knows of an activity."""

    hierarchy: Ints  # (finest codes, levels): each code and its ancestors; the last is its step
    state_steps: Ints  # the step of each column of the scores
    chain: Chain
    mean_frames: Floats  # each step's length, over the recordings that have it
    temperature: float  # turns differences of log-score into costs of about 0 to 1
    ordered: bool  # whether the steps come in the order of their numbers, at most once each

    @property
    def steps(self) -> int:
        return len(self.mean_frames)


def step_scores(log_scores: Floats, structure: Structure) -> Floats:
    """(frames, steps): the score of each step's best state."""
    if np.array_equal(structure.state_steps, np.arange(structure.steps)):
        return log_scores
    by_step = [log_scores[:, structure.state_steps == step] for step in range(structure.steps)]
    return np.stack([scores.max(axis=1) for scores in by_step], axis=1)


def tick_starts(frames: int, ticks: int = TICKS) -> Ints:
    """The first frame of each of at most `ticks` nearly equal stretches."""
    ticks = min(ticks, frames)
    return np.arange(ticks) * frames // ticks


def pool(values: Floats, starts: Ints) -> Floats:
    """The mean of the rows in each stretch."""
    sizes = np.diff(starts, append=len(values))
    means: Floats = np.add.reduceat(values, starts, axis=0, dtype=np.float32) / sizes[
        :, None
    ].astype(np.float32)
    return means
