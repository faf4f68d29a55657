"""The cheapest labelling under linear costs that meets each clip's constraints.

Labellings stack all clips: actions are chunks × 1 and states are tracklets × 2, of zeros and ones.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numba import njit

from pipeline.segments import Floats, Ints
from pipeline.states.clips import Clip, ClipLabelling


@njit(cache=True)
def _best_chain(costs: Floats, spans: Floats, orders: Ints, labels: Floats) -> float:
    """One clip: state 1 at least once, then state 2 at least once, without overlaps.

    `orders` lists the tracklets by start and by stop. Node 2m + k is tracklet m in column k.
    """
    count = len(costs)
    totals, previous = np.empty(2 * count), np.empty(2 * count, np.int64)
    # The cheapest chains that have ended: in state 1 (or empty), and in either state.
    first, first_node, either, either_node = 0.0, -1, np.inf, -1
    best, best_node, ended = np.inf, -1, 0
    for m in orders[:, 0]:
        while ended < count and spans[orders[ended, 1], 1] <= spans[m, 0]:
            node = 2 * orders[ended, 1]
            if totals[node] < first:
                first, first_node = totals[node], node
            for candidate in (node, node + 1):
                if totals[candidate] < either:
                    either, either_node = totals[candidate], candidate
            ended += 1
        totals[2 * m], previous[2 * m] = costs[m, 0] + first, first_node
        totals[2 * m + 1], previous[2 * m + 1] = costs[m, 1] + either, either_node
        if totals[2 * m + 1] < best:
            best, best_node = totals[2 * m + 1], 2 * m + 1
    labels[:] = 0
    while best_node >= 0:
        labels[best_node // 2, best_node % 2] = 1
        best_node = previous[best_node]
    return best


@njit(cache=True)
def _best_chains(costs: Floats, spans: Floats, orders: Ints, offsets: Ints) -> Floats:
    labels = np.empty(costs.shape)
    for clip in range(len(offsets) - 1):
        rows = slice(offsets[clip], offsets[clip + 1])
        _best_chain(costs[rows], spans[rows], orders[rows], labels[rows])
    return labels


@njit(cache=True)
def _best_chunks(costs: Floats, offsets: Ints) -> Floats:
    labels = np.zeros(costs.shape)
    for clip in range(len(offsets) - 1):
        labels[offsets[clip] + costs[offsets[clip] : offsets[clip + 1], 0].argmin()] = 1
    return labels


@njit(cache=True)
def _best_pair(
    chunk_costs: Floats, times: Floats, costs: Floats, spans: Floats, orders: Ints, gap_cost: float
) -> tuple[int, Floats]:
    """One clip: the chunk and the states with the lowest cost, their coupling included."""
    labels, coupled = np.empty(costs.shape), np.empty(costs.shape)
    uncoupled = _best_chain(costs, spans, orders, labels)
    best, best_chunk, best_labels = np.inf, 0, labels.copy()
    for chunk in np.argsort(chunk_costs, kind="mergesort"):
        if chunk_costs[chunk] + uncoupled >= best:  # the coupling only adds, so none can win now
            break
        for m in range(len(costs)):
            gap = (spans[m, 0] + spans[m, 1]) / 2 - times[chunk]
            coupled[m, 0] = costs[m, 0] + gap_cost * max(gap, 0.0)
            coupled[m, 1] = costs[m, 1] + gap_cost * max(-gap, 0.0)
        total = chunk_costs[chunk] + _best_chain(coupled, spans, orders, labels)
        if total < best:
            best, best_chunk, best_labels = total, chunk, labels.copy()
    return best_chunk, best_labels


class Oracles:
    def __init__(self, clips: Sequence[Clip]) -> None:
        for clip in clips:
            if clip.infeasible:
                raise ValueError(f"{clip.name} cannot be labelled: {clip.infeasible}")
        self._times = np.concatenate([clip.action_times for clip in clips])
        spans = [clip.tracklet_spans for clip in clips]
        self._spans = np.ascontiguousarray(np.concatenate(spans))
        self._orders = np.concatenate([np.argsort(part, axis=0, kind="stable") for part in spans])
        self._chunk_offsets = np.cumsum([0, *(len(clip.action_times) for clip in clips)])
        self._tracklet_offsets = np.cumsum([0, *map(len, spans)])
        self._rows = [
            (slice(*chunks), slice(*tracklets))
            for chunks, tracklets in zip(
                pairwise(self._chunk_offsets), pairwise(self._tracklet_offsets), strict=True
            )
        ]

    def actions(self, costs: Floats) -> Floats:
        return _best_chunks(np.ascontiguousarray(costs), self._chunk_offsets)

    def states(self, costs: Floats) -> Floats:
        costs = np.ascontiguousarray(costs)
        return _best_chains(costs, self._spans, self._orders, self._tracklet_offsets)

    def joint(
        self, action_costs: Floats, state_costs: Floats, gap_cost: float
    ) -> tuple[Floats, Floats]:
        """Both at once, with `gap_cost` a second for each state on the wrong side of the action."""
        actions, states = np.zeros(action_costs.shape), np.zeros(state_costs.shape)
        state_costs = np.ascontiguousarray(state_costs)
        for chunks, rows in self._rows:
            chunk, states[rows] = _best_pair(
                action_costs[chunks].ravel(),
                self._times[chunks],
                state_costs[rows],
                self._spans[rows],
                self._orders[rows],
                gap_cost,
            )
            actions[chunks][chunk] = 1
        return actions, states

    def by_clip(self, actions: Floats, states: Floats) -> list[ClipLabelling]:
        numbers = (states @ [1, 2]).astype(np.int64)
        return [ClipLabelling(int(actions[c].argmax()), numbers[rows]) for c, rows in self._rows]
