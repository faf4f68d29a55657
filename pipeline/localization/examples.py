"""Recordings, the training examples made of them, and the order in which those are drawn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice
from typing import NamedTuple

import numpy as np

from pipeline.data.time_axis import TimeAxis
from pipeline.localization.config import LocalizeConfig
from pipeline.segments import Floats, Ints


@dataclass(frozen=True)
class RecordingFeatures:
    name: str
    features: Floats  # (frames, width)
    times: TimeAxis | None = None
    motion: Floats | None = None  # (frames,), from optical flow

    @property
    def fps(self) -> float | None:
        return self.times.fps if self.times else None

    @property
    def axis(self) -> TimeAxis:
        """In seconds, or in frames if the rate is unknown."""
        return self.times or TimeAxis(1)


@dataclass(frozen=True)
class Example:
    features: Floats  # (frames, width), as stored
    classes: list[int]
    frames: Ints | None = None  # a hard negative keeps only these

    @property
    def length(self) -> int:
        return len(self.features if self.frames is None else self.frames)

    def kept_features(self, part: slice = slice(None)) -> Floats:
        return self.features[part if self.frames is None else self.frames[part]]


class Draw(NamedTuple):
    """The examples of one update. Every `stride`th frame of each is taken."""

    examples: Ints
    phases: Ints  # the first frame of each


def draws(examples: Sequence[Example], config: LocalizeConfig) -> Iterator[Draw]:
    """One for each update, in shuffled passes over the examples, from random phases."""
    rng = np.random.default_rng(config.seed)
    order = chain.from_iterable(rng.permutation(len(examples)) for _ in count())
    size = min(config.train.batch, len(examples))
    choices = np.minimum([example.length for example in examples], config.stride)
    for _ in range(config.updates):
        drawn = np.fromiter(islice(order, size), np.int64)
        yield Draw(drawn, rng.integers(choices[drawn]))
