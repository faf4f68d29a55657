"""Whether the two states differ at all, and how well each clip agrees with the others.

The solver always returns an action and two states, and with few labelled tracklets it can fit
anything. So this check uses neither its classifiers nor its choice of tracklets: it parts all of
a clip's tracklets at the action, and compares the two sides with those of the other clips.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pipeline.segments import Floats
from pipeline.states.classifiers import Scaled
from pipeline.states.clips import Clip, ClipLabelling

FEWEST_CLIPS = 3
DISTINCT = 0.4  # the least separation of states that differ
FITTING = 0.1  # the least confidence of a clip that fits
NEAR, FAR = 1.5, 2.5  # multiples of the usual distance, between which confidence falls to 0


class Outline(NamedTuple):
    """A clip in brief, or the mean of several."""

    states: Floats  # (2, features): the mean tracklet before the action, and after it
    action: Floats  # (features,)


def _after(clip: Clip, labelling: ClipLabelling) -> NDArray[np.bool_]:
    return clip.tracklet_spans.mean(axis=1) > clip.action_times[labelling.chunk]


def _outline(clip: Clip, labelling: ClipLabelling) -> Outline:
    features, after = clip.tracklet_features, _after(clip, labelling)
    sides = [features[side] if side.any() else features for side in (~after, after)]
    means = np.array([side.mean(axis=0, dtype=float) for side in sides])
    return Outline(means, clip.action_features[labelling.chunk].astype(float))


@dataclass(frozen=True, eq=False)
class TypicalClip:
    """What the training clips have in common."""

    states: Floats  # as in an outline
    action: Floats
    state_factors: Floats  # which give every feature the same variance
    action_factors: Floats
    distances: Floats  # of a usual training clip's states and action from the others'
    separation: float  # the median of the training clips' orders

    @classmethod
    def of(
        cls, clips: Sequence[Clip], labellings: Sequence[ClipLabelling]
    ) -> tuple[Self, list[float]]:
        """Also each training clip's confidence, judged by the other clips alone."""
        outlines = list(map(_outline, clips, labellings))
        states, action = (np.sum(part, axis=0) for part in zip(*outlines, strict=True))
        whole = cls(
            states / len(clips),
            action / len(clips),
            Scaled.of([clip.tracklet_features for clip in clips]).factors,
            Scaled.of([clip.action_features for clip in clips]).factors,
            np.ones(2),
            0,
        )
        orders, distances, others = [], [], len(clips) - 1
        for clip, labelling, own in zip(clips, labellings, outlines, strict=True):
            rest = replace(
                whole, states=(states - own.states) / others, action=(action - own.action) / others
            )
            orders.append(rest._order(clip, labelling))
            distances.append(rest._distances(own))
        usual = np.maximum(np.median(distances, axis=0), 1e-3)
        whole = replace(whole, distances=usual, separation=max(0.0, float(np.median(orders))))
        return whole, list(map(whole._confidence, orders, distances))

    def confidence(self, clip: Clip, labelling: ClipLabelling) -> float:
        distances = self._distances(_outline(clip, labelling))
        return self._confidence(self._order(clip, labelling), distances)

    def _order(self, clip: Clip, labelling: ClipLabelling) -> float:
        """Of the pairs of a tracklet before and one after the action: the share that differs in
        the usual direction, less the share that differs against it. This is 2·AUC − 1."""
        scores = clip.tracklet_features @ (np.diff(self.states, axis=0)[0] * self.state_factors**2)
        after = _after(clip, labelling)
        if after.all() or not after.any():
            return 0
        earlier = np.sort(scores[~after])
        ranks = earlier.searchsorted(scores[after]) + earlier.searchsorted(scores[after], "right")
        return float(ranks.mean() / len(earlier) - 1)

    def _distances(self, outline: Outline) -> Floats:
        states = (outline.states - self.states) * self.state_factors
        action = (outline.action - self.action) * self.action_factors
        return np.array([np.linalg.norm(states), np.linalg.norm(action)])

    def _confidence(self, order: float, distances: Floats) -> float:
        distance = np.sqrt(np.mean((distances / self.distances) ** 2))
        return round(max(0.0, order) * float(np.interp(distance, (NEAR, FAR), (1, 0))), 3)


@dataclass(frozen=True)
class Verdict:
    """On some labelled clips."""

    confidences: dict[str, float]  # by clip; empty where there is no reference
    separation: float | None

    @property
    def misfits(self) -> list[str]:
        return [name for name, confidence in self.confidences.items() if confidence < FITTING]

    @property
    def warning(self) -> str | None:
        if self.separation is None:
            return (
                f"There is no confidence, which needs a model fitted to {FEWEST_CLIPS} or more "
                "clips by this version."
            )
        if self.separation < DISTINCT:
            return (
                "The states before and after the action hardly differ in the training clips "
                f"(separation {self.separation:.2f}, where {DISTINCT} is needed), so do not rely "
                "on the states. Perhaps nothing changes, or the features do not show it."
            )
        return None
