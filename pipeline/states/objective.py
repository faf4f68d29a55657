"""The objective h = α·f(actions) + (1 − α)·g(states) + β·d(actions, states)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pipeline.segments import Floats
from pipeline.states.coupling import Coupling
from pipeline.states.oracles import Oracles
from pipeline.states.ridge import Ridge


@dataclass(frozen=True, eq=False)
class Half:
    """Labels for the actions or for the states, with the residuals of their classifier."""

    ridge: Ridge
    labels: Floats
    residuals: Floats

    @classmethod
    def at(cls, ridge: Ridge, labels: Floats) -> Self:
        return cls(ridge, labels, ridge.residuals(labels))

    def towards(self, labels: Floats) -> Self:
        """The direction from here to a labelling that is mostly zero."""
        residuals = self.ridge.residuals(labels) - self.residuals
        return type(self)(self.ridge, labels - self.labels, residuals)

    def moved(self, direction: Self, step: float) -> Self:
        labels = self.labels + step * direction.labels
        return type(self)(self.ridge, labels, self.residuals + step * direction.residuals)

    @property
    def cost(self) -> float:
        return float(np.vdot(self.labels, self.residuals)) / len(self.labels)

    @property
    def gradient(self) -> Floats:
        return 2 / len(self.labels) * self.residuals

    @property
    def scores(self) -> Floats:
        return self.labels - self.residuals


@dataclass(frozen=True, eq=False)
class Rounded:
    """Labels of which only the cost is wanted, so that no residuals are computed."""

    ridge: Ridge
    labels: Floats
    sketch: Floats

    @classmethod
    def at(cls, ridge: Ridge, labels: Floats) -> Self:
        return cls(ridge, labels, ridge.sketch(labels))

    def relabelled(self, labels: Floats) -> Self:
        """The work grows with the number of labels that differ."""
        return type(self)(self.ridge, labels, self.sketch + self.ridge.sketch(labels - self.labels))

    @property
    def cost(self) -> float:
        return self.ridge.cost(self.labels, self.sketch)


@dataclass(frozen=True)
class Objective:
    coupling: Coupling
    alpha: float
    beta: float

    def value(self, actions: Half | Rounded, states: Half | Rounded) -> float:
        """h is a quadratic form, so at a direction this is the curvature along it."""
        gaps = self.coupling.cost(actions.labels, states.labels)
        return self.alpha * actions.cost + (1 - self.alpha) * states.cost + self.beta * gaps

    def gradient(self, actions: Half, states: Half) -> tuple[Floats, Floats]:
        return (
            self.alpha * actions.gradient + self.beta * self.coupling.action_costs(states.labels),
            (1 - self.alpha) * states.gradient
            + self.beta * self.coupling.state_costs(actions.labels),
        )


@dataclass(frozen=True)
class JointRounding:
    """From scores to labels. The counts are those of training, whichever clips are labelled."""

    alpha: float
    beta: float
    chunks: int
    tracklets: int

    def __call__(self, oracles: Oracles, actions: Floats, states: Floats) -> tuple[Floats, Floats]:
        return oracles.joint(
            self.alpha / (2 * self.chunks) * (1 - 2 * actions),
            (1 - self.alpha) / (2 * self.tracklets) * (1 - 2 * states),
            self.beta / (2 * self.chunks),
        )
