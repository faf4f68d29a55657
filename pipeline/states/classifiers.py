"""Linear classifiers, and the scaling that makes one ridge weight suit features in any unit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pipeline.segments import Floats

ROUNDING_NOISE = 1e-12  # a column that varies by less than this share of its mean is constant


@dataclass(frozen=True, eq=False)
class LinearClassifier:
    weights: Floats  # features × outputs
    bias: Floats

    def scores(self, parts: Sequence[Floats]) -> Floats:
        return np.concatenate([part @ self.weights for part in parts]) + self.bias


@dataclass(frozen=True, eq=False)
class Scaled:
    """Centred columns of equal variance, such that a row's mean squared length is 1."""

    features: Floats
    means: Floats
    factors: Floats

    @classmethod
    def of(cls, parts: Sequence[Floats]) -> Self:
        features = np.concatenate(parts, dtype=np.float64)
        means = features.mean(axis=0)
        features -= means
        features -= features.mean(axis=0)  # what rounding left of a large mean
        deviations = np.sqrt(np.einsum("ij,ij->j", features, features) / len(features))
        varies = deviations > ROUNDING_NOISE * np.abs(means)
        factors = np.zeros_like(means)
        factors[varies] = 1 / (deviations[varies] * np.sqrt(varies.sum()))
        features *= factors
        return cls(features, means, factors)

    def unscaled(self, weights: Floats, bias: Floats) -> LinearClassifier:
        """The same classifier, for features as they were given."""
        weights = weights * self.factors[:, None]
        return LinearClassifier(weights, bias - self.means @ weights)
