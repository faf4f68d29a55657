"""The method against enumeration, explicit regression and autograd."""

from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest

from benchmarks.states_speed import DirectRidge
from pipeline.states.clips import Clip
from pipeline.states.config import Optimisation
from pipeline.states.coupling import Coupling
from pipeline.states.model import fit_model
from pipeline.states.objective import Half, JointRounding, Objective
from pipeline.states.oracles import Oracles
from pipeline.states.precision import ClipPrediction, precisions
from pipeline.states.ridge import Ridge
from pipeline.states.solver import joint_step, solve, step_size, warm_up
from pipeline.states.synthetic import planted_clips

ALPHA, BETA, WEIGHTS = 0.3, 1.7, (0.05, 0.002)


def random_clip(rng, most=7):
    """Whole-number times, so that tracklets often touch, overlap or coincide."""
    chunks, tracklets = rng.integers(1, 6), rng.integers(1, most + 1)
    starts = rng.integers(0, 8, tracklets)
    spans = np.column_stack([starts, starts + rng.integers(1, 5, tracklets)])
    features = rng.normal(size=(chunks, 3)), rng.normal(size=(tracklets, 20))
    return Clip("c", features[0], rng.uniform(0, 10, chunks), features[1], spans)


def feasible_clips(rng, count, most=7):
    return [c for c in (random_clip(rng, most) for _ in range(3 * count)) if not c.infeasible][
        :count
    ]


def labellings(clip):
    """Those of all 3^M labellings that meet the constraints, as tracklets × 2 matrices."""
    starts, stops = clip.tracklet_spans.T
    labels = np.array(list(product(range(3), repeat=len(starts))))
    allowed = (labels == 1).any(axis=1) & (labels == 2).any(axis=1)
    for pair in combinations(range(len(starts)), 2):
        a, b = sorted(pair, key=lambda m: starts[m])
        both = (labels[:, a] > 0) & (labels[:, b] > 0)
        allowed &= ~(both & ((stops[a] > starts[b]) | (labels[:, a] > labels[:, b])))
    return np.eye(3)[labels[allowed]][..., 1:]


def gaps(clip):
    """Chunks × tracklets × 2: the matrices B1 and B2, before the division by 2T."""
    later = clip.tracklet_spans.mean(axis=1) - clip.action_times[:, None]
    return np.stack([later.clip(0), (-later).clip(0)], axis=-1)


def split(stacked, clips, rows):
    return np.split(stacked, np.cumsum([len(getattr(clip, rows)) for clip in clips])[:-1])


def problem(clips, form=Ridge):
    stacks = map(
        np.vstack, zip(*((c.action_features, c.tracklet_features) for c in clips), strict=True)
    )
    ridges = tuple(form(x - x.mean(axis=0), r) for x, r in zip(stacks, WEIGHTS, strict=True))
    return Objective(Coupling(clips), ALPHA, BETA), Oracles(clips), ridges


def anywhere(rng, ridges):
    return tuple(Half.at(r, rng.random((len(r.features), k))) for k, r in enumerate(ridges, 1))


@pytest.mark.parametrize("low", [-1, 0.1], ids=["mixed costs", "positive costs"])
def test_state_oracle_equals_enumeration(low):
    rng = np.random.default_rng(0)
    clips = [random_clip(rng) for _ in range(200)]
    assert [bool(c.infeasible) for c in clips] == [len(labellings(c)) == 0 for c in clips]
    with pytest.raises(ValueError, match="c cannot be labelled"):
        Oracles(clips)
    clips = [clip for clip in clips if not clip.infeasible]
    costs = [rng.uniform(low, 1, (len(clip.tracklet_spans), 2)) for clip in clips]
    answers = split(Oracles(clips).states(np.concatenate(costs)), clips, "tracklet_spans")
    for clip, cost, answer in zip(clips, costs, answers, strict=True):
        options = labellings(clip)
        assert np.array_equal(answer, options[(options * cost).sum(axis=(1, 2)).argmin()])


def test_action_oracle_equals_enumeration():
    rng = np.random.default_rng(1)
    for _ in range(20):
        clips = feasible_clips(rng, 3)
        choices = product(*(np.eye(len(clip.action_times)) for clip in clips))
        options = np.array([np.concatenate(choice) for choice in choices])
        costs = rng.normal(size=(options.shape[1], 1))
        assert np.array_equal(
            Oracles(clips).actions(costs)[:, 0], options[(options @ costs).argmin()]
        )


@pytest.mark.parametrize("beta", [0, 0.2, 3])
def test_joint_rounding_equals_enumeration(beta):
    rng = np.random.default_rng(2)
    clips, chunks, tracklets = feasible_clips(rng, 60, most=6), 11, 7
    by_chunk = [rng.random((len(clip.action_times), 1)) for clip in clips]
    by_tracklet = [rng.random((len(clip.tracklet_spans), 2)) for clip in clips]
    oracles, rounding = Oracles(clips), JointRounding(ALPHA, beta, chunks, tracklets)
    found = oracles.by_clip(*rounding(oracles, np.vstack(by_chunk), np.vstack(by_tracklet)))
    for clip, s_v, s_s, answer in zip(clips, by_chunk, by_tracklet, found, strict=True):
        options = labellings(clip)
        state_costs = (1 - ALPHA) / (2 * tracklets) * (1 - 2 * s_s) + beta * gaps(clip) / (
            2 * chunks
        )
        costs = ALPHA / (2 * chunks) * (1 - 2 * s_v) + np.einsum(
            "tmk,ymk->ty", state_costs, options
        )
        chunk, option = np.unravel_index(costs.argmin(), costs.shape)
        assert answer.chunk == chunk
        assert np.array_equal(answer.states, options[option] @ [1, 2])


@pytest.mark.parametrize(("rows", "width"), [(40, 5), (12, 9), (9, 30)])
def test_cost_equals_an_explicit_ridge_fit_and_both_forms_of_p(rows, width):
    from sklearn.linear_model import Ridge as Regression

    rng, r = np.random.default_rng(3), 0.03
    features, labels = rng.normal(5, 2, (rows, width)), rng.random((rows, 2))
    fit = Regression(alpha=rows * r).fit(features, labels)
    x = features - features.mean(axis=0)
    half = Half.at(Ridge(x, r), labels)
    misfit = ((labels - fit.predict(features)) ** 2).sum() / rows
    assert half.cost == pytest.approx(misfit + r * (fit.coef_**2).sum())
    assert np.allclose(half.scores, fit.predict(features))
    weights, bias = half.ridge.classifier(labels)
    assert np.allclose(x @ weights + bias, half.scores)
    for p in (
        np.linalg.inv(x.T @ x + rows * r * np.eye(width)) @ x.T,
        x.T @ np.linalg.inv(x @ x.T + rows * r * np.eye(rows)),
    ):
        assert np.allclose(weights, p @ labels)


def test_value_and_gradient_match_autograd():
    import torch

    rng = np.random.default_rng(4)
    clips = feasible_clips(rng, 5)
    objective, _, ridges = problem(clips)
    point = anywhere(rng, ridges)
    z, y = (torch.tensor(half.labels, requires_grad=True) for half in point)

    def cost(labels, ridge, r):
        x, centred = torch.tensor(ridge.features), labels - labels.mean(dim=0)
        w = torch.linalg.solve(x.T @ x + len(x) * r * torch.eye(x.shape[1]).double(), x.T @ centred)
        return ((centred - x @ w) ** 2).sum() / len(x) + r * (w**2).sum()

    b = [torch.block_diag(*(torch.tensor(gaps(c)[..., k]) for c in clips)) for k in (0, 1)]
    d = z[:, 0] @ (b[0] @ y[:, 0] + b[1] @ y[:, 1]) / (2 * len(z))
    f, g = map(cost, (z, y), ridges, WEIGHTS)
    h = ALPHA * f + (1 - ALPHA) * g + BETA * d
    h.backward()
    assert objective.value(*point) == pytest.approx(h.item())
    for ours, theirs in zip(objective.gradient(*point), (z.grad, y.grad), strict=True):
        assert np.allclose(ours, theirs, atol=1e-12)


def test_the_quadratic_along_a_direction_is_exact():
    rng = np.random.default_rng(5)
    objective, _, ridges = problem(feasible_clips(rng, 6))
    point, target = anywhere(rng, ridges), anywhere(rng, ridges)
    direction = [half.towards(end.labels) for half, end in zip(point, target, strict=True)]
    slope = sum(map(np.vdot, objective.gradient(*point), (d.labels for d in direction)))
    for step in (-2, 0.1, 1, 7):
        labels = (x.labels + step * d.labels for x, d in zip(point, direction, strict=True))
        expected = objective.value(*point) + step * slope + step**2 * objective.value(*direction)
        assert objective.value(*map(Half.at, ridges, labels)) == pytest.approx(expected)
    assert [step_size(1, q) for q in (2, 0.1, 0, -3)] == [0.25, 1, 1, 1]


def test_steps_descend_and_stay_in_the_hull():
    rng = np.random.default_rng(6)
    clips = feasible_clips(rng, 8)
    objective, oracles, ridges = problem(clips)
    point = warm_up(ridges[0], oracles.actions, 1, rng), warm_up(ridges[1], oracles.states, 2, rng)
    values = [objective.value(*point)]
    for _ in range(100):
        point, gap = joint_step(objective, oracles, point)
        values.append(objective.value(*map(Half.at, ridges, (half.labels for half in point))))
        assert gap >= -1e-12
        assert np.allclose([z.sum() for z in split(point[0].labels, clips, "action_times")], 1)
        assert min(half.labels.min() for half in point) >= -1e-12
    assert np.diff(values).max() <= 1e-12
    assert values[-1] < 0.9 * values[0]


def test_coupling_is_zero_exactly_when_no_state_is_on_the_wrong_side():
    outcomes = set()
    for clip in feasible_clips(np.random.default_rng(7), 15, most=5):
        coupling, middles = Coupling([clip]), clip.tracklet_spans.mean(axis=1)
        for z, y in product(np.eye(len(clip.action_times)), labellings(clip)):
            time = clip.action_times @ z
            right = middles[y[:, 0] > 0].max() <= time <= middles[y[:, 1] > 0].min()
            assert (coupling.cost(z[:, None], y) == 0) == right
            outcomes.add(right)
    assert outcomes == {False, True}


def test_the_direct_form_takes_the_same_steps():
    clips, _ = planted_clips(6, widths=(24, 200))
    ours, direct = (solve(*problem(clips, form), 60, seed=0) for form in (Ridge, DirectRidge))
    for name, curve in ours.curves.items():
        assert np.allclose(curve, direct.curves[name])
    assert ours.objective == pytest.approx(direct.objective)


def found_in(clips, seed=0, **settings):
    model, _ = fit_model(clips, Optimisation(**settings), seed)
    return {
        c.name: ClipPrediction.of(c, one) for c, one in zip(clips, model.label(clips), strict=True)
    }


def test_the_saved_classifiers_give_the_solvers_own_rounding():
    clips, _ = planted_clips(10)
    model, solution = fit_model(clips, Optimisation(steps=100), 0)
    rounded = Oracles(clips).by_clip(*(half.labels for half in solution.rounded))
    for clip, expected in zip(clips, rounded, strict=True):
        (alone,) = model.label([clip])
        assert (alone.chunk, alone.states.tolist()) == (expected.chunk, expected.states.tolist())


def test_shifted_times_and_features_in_other_units_change_nothing():
    rng, (clips, _) = np.random.default_rng(8), planted_clips(10)
    units = 10.0 ** rng.integers(-9, 9, 32)
    changed = [
        replace(
            clip,
            action_features=np.pad(1e3 * clip.action_features - 1e7, ((0, 0), (0, 1))) + 0.1,
            action_times=clip.action_times + shift,
            tracklet_features=(clip.tracklet_features + np.arange(32)) * units,
            tracklet_spans=clip.tracklet_spans + shift,
        )
        for clip, shift in zip(clips, rng.integers(-(10**5), 10**5, 10) / 10, strict=True)
    ]
    results = []
    for version in (clips, changed):
        model, solution = fit_model(version, Optimisation(steps=100), 0)
        labels = [(one.chunk, one.states.tolist()) for one in model.label(version)]
        results.append((labels, solution.objective))
    assert results[0] == (results[1][0], pytest.approx(results[1][1]))


def mean_precision(decoy, **settings):
    """Action and state precision on planted clips, over five seeds."""
    scores = []
    for seed in range(5):
        clips, truths = planted_clips(seed=seed, decoy=decoy)
        each = precisions(truths, found_in(clips, seed, **settings))
        scores.append((each["action_precision"], each["state_precision"]))
    return np.mean(scores, axis=0)


def test_planted_actions_and_states_are_found_but_not_by_the_constraints_alone():
    assert mean_precision(False).min() > 0.95
    assert mean_precision(False, method="kmeans").min() > 0.95
    assert mean_precision(False, method="constraints").max() < 0.6


def test_the_coupling_rejects_a_decoy_action():
    assert mean_precision(True)[0] > 0.95
    assert mean_precision(True, method="separate")[0] < 0.8
