"""The cost of states on the wrong side of the action: the time gap, over twice the chunk count.

The paper multiplies by a chunks × tracklets matrix of gaps for each clip. Two sweeps along
time give the same sums in linear time.
"""

from collections.abc import Sequence

import numpy as np
from numba import njit

from pipeline.segments import Floats, Ints
from pipeline.states.clips import Clip


@njit(cache=True)
def _gaps_since(order: Ints, clips: Ints, times: Floats, weights: Floats) -> Floats:
    """For each event, the weighted sum of its gaps to its clip's events earlier in `order`."""
    sums = np.empty(len(order))
    mass, total, last = 0.0, 0.0, order[0]
    for event in order:
        if clips[event] != clips[last]:
            mass = total = 0.0
        total += mass * abs(times[event] - times[last])
        sums[event] = total
        mass += weights[event]
        last = event
    return sums


class Coupling:
    def __init__(self, clips: Sequence[Clip]) -> None:
        # Events are all chunks, then all tracklets.
        times = [c.action_times for c in clips] + [c.tracklet_spans.mean(axis=1) for c in clips]
        self._chunks = sum(len(clip.action_times) for clip in clips)
        self._times = np.concatenate(times)
        self._clips = np.repeat(np.tile(np.arange(len(clips)), 2), [len(part) for part in times])
        self._forward = np.lexsort((self._times, self._clips))
        self._backward = self._forward[::-1].copy()

    def _sweep(self, order: Ints, events: slice, weights: Floats) -> Floats:
        spread = np.zeros(len(order))
        spread[events] = weights
        return _gaps_since(order, self._clips, self._times, spread) / (2 * self._chunks)

    def action_costs(self, states: Floats) -> Floats:
        """Chunks × 1: the gaps to state 1 later on, and to state 2 earlier."""
        tracklets = slice(self._chunks, None)
        late = self._sweep(self._backward, tracklets, states[:, 0])
        early = self._sweep(self._forward, tracklets, states[:, 1])
        return (late + early)[: self._chunks, None]

    def state_costs(self, actions: Floats) -> Floats:
        """Tracklets × 2: the gaps to an earlier action, and to a later one."""
        orders = self._forward, self._backward
        sums = [self._sweep(order, slice(self._chunks), actions[:, 0]) for order in orders]
        return np.column_stack(sums)[self._chunks :]

    def cost(self, actions: Floats, states: Floats) -> float:
        return float(np.vdot(actions, self.action_costs(states)))
