"""Turn CMCS's flickering scores into steady ones, with an HMM at the time scale of the actions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

from pipeline.localization.config import LocalizeConfig
from pipeline.localization.descriptors import describe, principal_axes, smoothed
from pipeline.localization.examples import Example
from pipeline.localization.hmm import Hmm, Tagged
from pipeline.localization.snippets import snippet_count
from pipeline.segments import Floats
from pipeline.support.model_files import Arrays

NETWORK_SHARE = 0.3  # of the final score. CMCS is the better at short actions in a long context
SNIPPETS_A_CLASS = 2**15  # more add nothing to a Gaussian's mean
MAX_SNIPPETS = 2**20  # for all classes together, which bounds the memory
AXIS_SAMPLES = 2**13  # frames from which the principal axes are found
CONFUSED = 0.2  # a mean correlation in time between the tags of one recording


def tells_tags_apart(scores: Iterable[Floats], tags: Sequence[list[int]]) -> bool:
    """Whether the network puts a recording's tags at different moments.

    Where the same tags keep occurring together, any telling moment gives them all away, so their
    scores rise and fall together. `scores` holds each recording's (classes, snippets).
    """
    total = 0.0
    for own, classes in zip(scores, tags, strict=True):
        if len(classes) > 1 and np.ptp(own[classes], axis=1).all():
            pairs = np.triu_indices(len(classes), 1)
            total += np.asarray(np.corrcoef(own[classes]))[pairs].mean()
    return total < CONFUSED * len(tags)


def enough_examples(
    examples: Sequence[Example], classes: int, stride: int, seed: int
) -> list[Example]:
    """All of a small set. Of a large one, a random part in which no class is short of snippets."""
    wanted = np.full(classes, min(SNIPPETS_A_CLASS, MAX_SNIPPETS // classes), float)
    chosen = []
    for index in np.random.default_rng(seed).permutation(len(examples)):
        example = examples[index]
        if (wanted[example.classes] > 0).any():
            wanted[example.classes] -= snippet_count(example.length, stride) / len(example.classes)
            chosen.append(example)
    return chosen


@dataclass(frozen=True)
class Smoother:
    projection: Floats  # (features, components), for centred features
    hmm: Hmm

    @classmethod
    def train(
        cls,
        examples: Sequence[Example],
        classes: int,
        mean: Floats,
        factors: Floats,
        stride: int,
        duration: float,
    ) -> Self:
        """`factors` standardise the centred features, and are 0 for those that are left out."""
        step = max(1, sum(len(example.features) for example in examples) // AXIS_SAMPLES)
        used = np.flatnonzero(factors)
        axes = principal_axes([((e.features[::step] - mean) * factors)[:, used] for e in examples])
        projection = np.zeros((len(mean), axes.shape[1]), np.float32)
        projection[used] = factors[used, None] * axes
        tagged = [
            Tagged(
                describe(example.kept_features(), mean, projection, stride, duration),
                np.union1d(example.classes, [classes - 1]),
            )
            for example in examples
        ]
        return cls(projection, Hmm.train(tagged, classes, duration))

    def scores(
        self, features: Floats, logits: Floats, mean: Floats, config: LocalizeConfig
    ) -> Floats:
        """Probabilities (classes, snippets), from CMCS's logits of the same shape."""
        duration, share = config.duration, config.network_weight * NETWORK_SHARE
        logits = config.network_weight * logits
        descriptors = describe(features, mean, self.projection, config.stride, duration)
        posteriors = self.hmm.posteriors(descriptors, softmax(logits, axis=0).T, duration).T
        network = softmax(smoothed(logits.T, duration), axis=1).T
        product = posteriors ** (1 - share) * network**share
        return product / product.sum(axis=0)

    def arrays(self) -> Arrays:
        return {"projection": self.projection} | {f"hmm.{k}": v for k, v in vars(self.hmm).items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self | None:
        """None for a model of the first release, which has only the network."""
        own = {k.removeprefix("hmm."): v for k, v in arrays.items() if k.startswith("hmm.")}
        return cls(arrays["projection"], Hmm(**own)) if own else None
