"""Frank-Wolfe with exact line search on the convex hull of the labellings, then rounding."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pipeline.segments import Floats
from pipeline.states.objective import Half, JointRounding, Objective, Rounded
from pipeline.states.oracles import Oracles
from pipeline.states.ridge import Ridge
from pipeline.support.console import track

RANDOM_STARTS = 5
WARM_UP_STEPS = 30
ROUND_EVERY = 25

Pair = tuple[Half, Half]  # actions, states


@dataclass(frozen=True)
class SolverResult:
    relaxed: Pair  # the iterate whose classifiers round best
    rounded: tuple[Rounded, Rounded]
    objective: float  # of the rounding
    curves: dict[str, list[float]]  # a value for each step


def step_size(gap: float, curvature: float) -> float:
    """The minimum of −γ·gap + γ²·curvature over γ in [0, 1]."""
    return min(1.0, max(gap, 0.0) / (2 * curvature)) if curvature > 0 else 1.0


def warm_up(
    ridge: Ridge, oracle: Callable[[Floats], Floats], columns: int, rng: np.random.Generator
) -> Half:
    """One half alone, which is a convex problem, from the mean of some random labellings."""
    shape = len(ridge.features), columns
    starts = [oracle(rng.uniform(-0.5, 0.5, shape)) for _ in range(RANDOM_STARTS)]
    half = Half.at(ridge, np.mean(starts, axis=0))
    for _ in range(WARM_UP_STEPS):
        direction = half.towards(oracle(half.gradient))
        gap = -float(np.vdot(half.gradient, direction.labels))
        half = half.moved(direction, step_size(gap, direction.cost))
    return half


def joint_step(objective: Objective, oracles: Oracles, point: Pair) -> tuple[Pair, float]:
    """The next iterate, and the Frank-Wolfe gap at this one."""
    actions, states = point
    by_actions, by_states = objective.gradient(actions, states)
    to_actions = actions.towards(oracles.actions(by_actions))
    to_states = states.towards(oracles.states(by_states))
    gap = -float(np.vdot(by_actions, to_actions.labels) + np.vdot(by_states, to_states.labels))
    step = step_size(gap, objective.value(to_actions, to_states))
    return (actions.moved(to_actions, step), states.moved(to_states, step)), gap


def solve(
    objective: Objective, oracles: Oracles, ridges: tuple[Ridge, Ridge], steps: int, seed: int
) -> SolverResult:
    rng = np.random.default_rng(seed)
    point = warm_up(ridges[0], oracles.actions, 1, rng), warm_up(ridges[1], oracles.states, 2, rng)
    rounding = JointRounding(objective.alpha, objective.beta, *(len(h.labels) for h in point))
    curves: dict[str, list[float]] = {"relaxed": [], "gap": [], "rounded": []}

    def round_jointly(relaxed: Pair) -> SolverResult:
        actions, states = rounding(oracles, relaxed[0].scores, relaxed[1].scores)
        rounded = Rounded.at(ridges[0], actions), Rounded.at(ridges[1], states)
        return SolverResult(relaxed, rounded, objective.value(*rounded), curves)

    best = round_jointly(point)
    apart, remembered, lowest = best.rounded, point, np.inf
    for step in track(range(1, steps + 1), "Solving"):
        point, gap = joint_step(objective, oracles, point)
        apart = (
            apart[0].relabelled(oracles.actions(1 - 2 * point[0].scores)),
            apart[1].relabelled(oracles.states(1 - 2 * point[1].scores)),
        )
        value = objective.value(*apart)
        if value < lowest:
            remembered, lowest = point, value
        if step % ROUND_EVERY == 0:
            best = min(round_jointly(point), best, key=lambda solution: solution.objective)
        for name, number in (
            ("relaxed", objective.value(*point)),
            ("gap", gap),
            ("rounded", value),
        ):
            curves[name].append(number)
    return min(round_jointly(remembered), best, key=lambda solution: solution.objective)
