"""Action and state precision. The order fixes which state is which, so nothing is matched."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple, Self

from pipeline.states.clips import DECIMALS, Clip, ClipLabelling

Interval = tuple[float, float]
SLACK = 10.0**-DECIMALS


class Tracklet(NamedTuple):
    start: float
    stop: float
    state: int
    number: int | None = None  # its row in the clip


@dataclass
class ClipPrediction:
    """The results for one clip."""

    time: float
    tracklets: list[Tracklet] = field(default_factory=list)  # those with a state

    @classmethod
    def of(cls, clip: Clip, labelling: ClipLabelling) -> Self:
        rows = enumerate(zip(clip.tracklet_spans.tolist(), labelling.states.tolist(), strict=True))
        tracklets = [Tracklet(start, stop, state, m) for m, ((start, stop), state) in rows if state]
        return cls(float(clip.action_times[labelling.chunk]), sorted(tracklets))


@dataclass
class Truth:
    """One clip's true labels. If any tracklet is labelled, intervals of states are not used."""

    actions: list[Interval] = field(default_factory=list)
    states: dict[int, list[Interval]] = field(default_factory=lambda: {1: [], 2: []})
    tracklets: dict[int, int] = field(default_factory=dict)  # states by number; 0 is none

    @property
    def has_states(self) -> bool:
        return bool(self.tracklets or self.states[1] or self.states[2])

    def confirms(self, tracklet: Tracklet) -> bool:
        if self.tracklets:
            return tracklet.number is not None and (
                self.tracklets.get(tracklet.number) == tracklet.state
            )
        covered = tracklet.start  # intervals that touch count as one
        for start, stop in sorted(self.states[tracklet.state]):
            if start <= covered + SLACK:
                covered = max(covered, stop)
        return covered >= tracklet.stop - SLACK


def action_precision(truth: Truth, found: ClipPrediction | None) -> float:
    return float(found is not None and any(a <= found.time < b for a, b in truth.actions))


def state_precision(truth: Truth, found: ClipPrediction | None) -> float:
    """A state that is given to no tracklet scores 0."""
    tracklets = found.tracklets if found else []
    return fmean(
        fmean([truth.confirms(t) for t in tracklets if t.state == state] or [0]) for state in (1, 2)
    )


def precisions(
    truths: Mapping[str, Truth], found: Mapping[str, ClipPrediction]
) -> dict[str, float]:
    """Means over the clips that have such labels. A labelled clip without a result scores 0."""
    values = {
        "action_precision": [
            action_precision(truth, found.get(name))
            for name, truth in truths.items()
            if truth.actions
        ],
        "state_precision": [
            state_precision(truth, found.get(name))
            for name, truth in truths.items()
            if truth.has_states
        ],
    }
    means = {key: fmean(each) for key, each in values.items() if each}
    return means | {"scored_clips": len(truths)}
