"""What training hands to decoding: frame scores, and how the steps follow one another."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pipeline.segments import NONE, Floats, Ints

# The order of the steps is decoded on ticks, each the mean of a few frames. A recording of median
# length gets this many, or more if it is very long or has many steps.
TICKS, MANY_STEPS, TICKS_PER_ROOT_FRAME = 240, 17, 3


@dataclass(frozen=True)
class FrameScores:
    """One recording's evidence; higher is likelier."""

    log_scores: Floats  # (frames, states)
    codes: Ints  # (frames,) the finest code that the model assigns
    tick_scores: Floats | None = None  # (ticks, states), from a model that scores ticks itself

    @property
    def frames(self) -> int:
        return len(self.codes)

    def ticks(self, structure: "Structure") -> Floats:
        if self.tick_scores is not None:
            return self.tick_scores
        return pool(self.log_scores, np.arange(0, self.frames, structure.pooling))


class SparseTransitions(NamedTuple):
    """A state has a few usual successors, and one low probability for all others.

    In this form a tick costs time in proportion to the states, and not to their square.
    """

    floors: Floats  # (states,) that low probability
    rows: Ints  # (states + 1,) where each state's usual successors start in the next two
    targets: Ints
    odds: Floats


@dataclass(frozen=True)
class Chain:
    """The probabilities of a Markov chain over states, one transition a tick."""

    start: Floats
    transitions: Floats  # (from, to)
    end: Floats

    @cached_property
    def sparse(self) -> SparseTransitions:
        floors = self.transitions.min(axis=1)
        sources, targets = np.nonzero(self.transitions > floors[:, None])
        rows = np.searchsorted(sources, np.arange(len(floors) + 1))
        # Unsigned indices spare the compiled loops a check for negative ones.
        return SparseTransitions(
            floors,
            rows.astype(np.uint32),
            targets.astype(np.uint32),
            self.transitions[sources, targets],
        )


@dataclass(frozen=True)
class Structure:
    """What a decoder knows of an activity."""

    hierarchy: Ints  # (finest codes, levels): each code and its ancestors; the last is its step
    state_steps: Ints  # the step of each column of the scores, or NONE for background
    chain: Chain
    pooling: int  # frames a tick
    mean_frames: Floats  # each step's length, over the recordings that have it
    temperature: float  # turns differences of log-score into costs of about 0 to 1
    ordered: bool  # whether the steps come in the order of their numbers, at most once each
    reliability: float = 1  # the confidence of a segment about which the model has no doubt
    blur: int = 0  # the ticks over which the model's smoothing spreads a sharp change

    @property
    def steps(self) -> int:
        return len(self.mean_frames)


def step_scores(log_scores: Floats, structure: Structure) -> Floats:
    """(frames, steps): the score of each step's best state."""
    if np.array_equal(structure.state_steps, np.arange(structure.steps)):
        return log_scores
    by_step = [log_scores[:, structure.state_steps == step] for step in range(structure.steps)]
    return np.stack([scores.max(axis=1) for scores in by_step], axis=1)


def step_frames(scores: FrameScores, hierarchy: Ints, steps: int) -> Ints:
    """(steps,) how many frames have a code of each step."""
    return np.bincount(hierarchy[scores.codes, -1] - NONE, minlength=steps + 1)[1:]


def frames_per_tick(frames: float, steps: int = 0) -> int:
    """For recordings of about so many frames."""
    by_steps = TICKS * max(1, steps / MANY_STEPS) ** 0.7
    return max(1, round(frames / max(by_steps, TICKS_PER_ROOT_FRAME * frames**0.5)))


def pool(values: Floats, starts: Ints) -> Floats:
    """The mean of the rows in each stretch."""
    sizes = np.diff(starts, append=len(values))
    sums = np.add.reduceat(values, starts, axis=0, dtype=np.float32)
    return np.divide(sums, sizes[:, None], dtype=np.float32)
