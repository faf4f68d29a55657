from itertools import combinations, product

import numpy as np
import pytest
import torch
from scipy.special import log_softmax
from scipy.stats import poisson

from benchmarks import baseline
from pipeline.segmentation.decoding.chains import count_transitions, forward_backward, learned_chain
from pipeline.segmentation.decoding.config import PRESETS
from pipeline.segmentation.decoding.fifa import paper_stops, refined_stops
from pipeline.segmentation.decoding.transport import transport_plan
from pipeline.segmentation.decoding.viterbi import best_path, best_stops
from pipeline.segmentation.scores import Chain
from pipeline.segments import Segments, equal_split


def noisy_scores(rng, transcript, lengths, signal=3):
    truth = np.repeat(transcript, lengths)
    hints = signal * np.eye(max(transcript) + 1)[truth]
    return log_softmax(hints + rng.normal(size=hints.shape), axis=1), truth


@pytest.mark.parametrize("seed", range(30))
def test_fifa_agrees_with_the_exact_programme_from_an_equal_split(seed):
    rng = np.random.default_rng(seed)
    steps, frames = rng.integers(3, 13), rng.integers(300, 4000)
    lengths = 5 + rng.multinomial(frames - 5 * steps, rng.dirichlet(np.full(steps, 2)))
    transcript = np.arange(steps)
    scores, _ = noisy_scores(rng, transcript, lengths)
    found = refined_stops(
        scores, transcript, equal_split(frames, steps).stops, doubt=frames / steps / 4
    )
    exact = best_stops(scores)
    ours, best = (Segments.from_stops(stops, transcript).to_frames() for stops in (found, exact))
    assert (ours == best).mean() >= 0.98


def test_fifa_places_the_boundaries_of_a_transcript_with_repeats_to_the_frame():
    transcript, lengths = np.array([0, 1, 0, 2, 1]), [200, 31, 400, 77, 150]
    scores, _ = noisy_scores(np.random.default_rng(0), transcript, lengths, signal=12)
    stops = np.cumsum(lengths)
    assert (
        refined_stops(scores, transcript, stops + np.array([7, -6, 5, -7, 0]), doubt=8).tolist()
        == stops.tolist()
    )


# With sharp masks the fixed step overshoots and the descent is chaotic, so it is compared early.
@pytest.mark.parametrize(("sharpness", "iterations"), [(0.1, 100), (15, 100), (80, 8)])
@pytest.mark.parametrize("absent", [None, 2])
def test_closed_form_fifa_equals_autograd(sharpness, iterations, absent):
    scores, _ = noisy_scores(np.random.default_rng(1), np.arange(5), [40, 150, 30, 90, 60])
    counts, means = np.array([70, 101, 52, 80, 60]), np.array([50.0, 120, 45, 70, 66])
    if absent:
        counts[absent] = 0
    expected = baseline.fifa(*map(torch.tensor, (scores, counts, means)), sharpness, iterations)
    stops = paper_stops(scores, counts, means, sharpness, iterations)
    np.testing.assert_allclose(stops, expected, atol=1)
    assert absent is None or stops[absent] == stops[absent - 1]


@pytest.mark.parametrize("seed", range(10))
def test_transcript_viterbi_equals_enumeration(seed):
    rng = np.random.default_rng(seed)
    scores, means = rng.normal(size=(13, 4)), rng.uniform(1, 6, 4)

    def total(stops):
        lengths = np.diff([0, *stops])
        return (
            scores[np.arange(13), np.repeat(range(4), lengths)].sum()
            + poisson.logpmf(lengths, means).sum()
        )

    best = max(((*inner, 13) for inner in combinations(range(1, 13), 3)), key=total)
    assert tuple(best_stops(scores, means)) == best


@pytest.mark.parametrize("seed", range(10))
def test_chain_viterbi_and_posteriors_equal_enumeration(seed):
    rng = np.random.default_rng(seed)
    scores = rng.normal(size=(6, 3))
    move = np.tril(np.triu(rng.random((3, 3)), -1), 1 + seed % 2)  # some moves are ruled out
    chain = Chain(rng.random(3), move, rng.random(3))

    def total(path):
        moves = (
            chain.start[path[0]]
            * chain.transitions[path[:-1], path[1:]].prod()
            * chain.end[path[-1]]
        )
        return moves * np.exp(scores[range(6), path].sum())

    paths = np.array(list(product(range(3), repeat=6)))
    odds = np.array([total(path) for path in paths])
    shares, _, log_likelihood = forward_backward(scores, np.array([0, 6]), chain, beam=0)
    assert log_likelihood == pytest.approx(np.log(odds.sum()), abs=1e-5)  # single precision
    np.testing.assert_allclose(
        shares, np.einsum("p,pts->ts", odds, np.eye(3)[paths]) / odds.sum(), atol=1e-6
    )
    assert best_path(scores, chain).tolist() == max(
        map(list, product(range(3), repeat=6)), key=total
    )


def test_the_beam_hardly_changes_the_posteriors():
    rng = np.random.default_rng(0)
    scores, truth = noisy_scores(rng, [*range(30)] * 5, rng.integers(3, 20, 150), signal=2)
    bounds, assigned = np.array([0, len(truth)]), np.eye(30)[truth]
    chain = learned_chain(count_transitions(assigned, bounds), assigned, bounds)
    quick, exact = (
        forward_backward(scores, bounds, chain),
        forward_backward(scores, bounds, chain, 0),
    )
    assert np.abs(quick.posteriors - exact.posteriors).sum(axis=1).mean() < 0.01
    assert quick.log_likelihood == pytest.approx(exact.log_likelihood, rel=1e-3)


def test_transport_equals_the_dense_form():
    cost, weights = np.random.default_rng(0).uniform(0, 2, (100, 4)), PRESETS["breakfast"].training
    t = np.arange(100)
    near = ((abs(t[:, None] - t) > 0) & (abs(t[:, None] - t) <= 4)) / 0.04
    total = cost + weights.order * abs(t[:, None] / 100 - np.arange(4) / 4)
    plan, rate = np.full((100, 4), 1 / 400), None
    for _ in range(25):
        gradient = (
            weights.smoothness * near @ (plan.sum(1, keepdims=True) - plan)
            + (1 - weights.smoothness) * total
        )
        gradient += weights.entropy * np.log(plan) + weights.balance * (np.log(4 * plan.sum(0)) + 1)
        rate = rate or 4 / gradient.max()
        plan = plan * np.exp(-rate * gradient)
        plan /= 100 * plan.sum(1, keepdims=True)
    np.testing.assert_allclose(transport_plan(cost, weights), 100 * plan, atol=1e-4)
