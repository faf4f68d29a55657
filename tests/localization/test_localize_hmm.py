"""The HMM that smooths CMCS's scores, and the time scale that it works at."""

from itertools import pairwise, product

import numpy as np
import pytest

from pipeline.localization import smoothing
from pipeline.localization.config import Detect, LocalizeConfig
from pipeline.localization.detection import around_peaks
from pipeline.localization.examples import Example, RecordingFeatures
from pipeline.localization.hmm import forward_backward
from pipeline.localization.localizer import Localizer
from pipeline.localization.smoothing import tells_tags_apart
from pipeline.localization.snippets import usual_duration


def test_forward_backward_equals_a_sum_over_all_paths():
    rng = np.random.default_rng(0)
    likelihoods, transitions = rng.random((5, 3)), rng.random((3, 3))
    posteriors, pairs = np.zeros((5, 3)), np.zeros((3, 3))
    for path in product(range(3), repeat=5):
        weight = likelihoods[range(5), path].prod() * transitions[path[:-1], path[1:]].prod()
        posteriors[range(5), path] += weight
        for pair in pairwise(path):
            pairs[pair] += weight
    counts, total = np.zeros((3, 3)), posteriors[0].sum()
    assert forward_backward(likelihoods, transitions, counts) == pytest.approx(posteriors / total)
    assert counts == pytest.approx(pairs / total)


@pytest.mark.parametrize("length", [6, 40])
def test_the_duration_is_found_through_noise(length):
    rng = np.random.default_rng(0)
    actions = [np.eye(8)[rng.integers(8, size=12).repeat(length)].T for _ in range(40)]
    noisy = [scores + rng.normal(0, 0.5, scores.shape) for scores in actions]
    assert usual_duration(noisy, 1000) == pytest.approx(length, rel=0.25)


def test_a_faint_detection_is_kept_however_strong_a_distant_one_is():
    scores = np.zeros(200)
    scores[10:20], scores[150:160], scores[100:102], scores[60:70] = 1, 0.2, 1, 0.04
    strong, brief, faint = around_peaks(scores, 10, 200, 1, Detect())
    assert (*strong[:2], *faint[:2]) == pytest.approx((10, 20, 150, 160), abs=0.2)
    assert strong.confidence > 2 * brief.confidence


def test_a_large_set_is_thinned_but_keeps_its_rare_class(monkeypatch):
    monkeypatch.setattr(smoothing, "SNIPPETS_A_CLASS", 100)
    examples = [Example(np.ones((10, 1)), [int(n < 3)]) for n in range(500)]
    chosen = smoothing.enough_examples(examples, 3, 1, 0)
    assert np.bincount([example.classes[0] for example in chosen]).tolist() == [10, 3]


@pytest.mark.parametrize("width", [24, 200])
def test_a_recording_with_many_more_labels_than_any_in_training_loses_none(width):
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(24, width))

    def made(labels):
        noise = rng.normal(size=(12 * len(labels), width))
        return RecordingFeatures("r", (centres[labels.repeat(12)] + noise).astype(np.float32))

    tags = [rng.permutation(24)[:3] for _ in range(80)]
    config = LocalizeConfig().updated({"train.updates": 60})
    model, _ = Localizer.train(
        [made(own) for own in tags], [own.astype(str) for own in tags], config
    )
    found = [i for i in model.detect(made(np.arange(24))) if i.confidence > 0.5]
    assert [int(i.label) for i in found] == list(range(24))
    assert [i.start for i in found] == pytest.approx(12 * np.arange(24), abs=3)


def test_a_network_is_confused_if_most_recordings_tags_peak_together():
    wave = np.sin(np.arange(50))
    together, apart = np.array([wave, wave]), np.array([wave, -wave])
    assert tells_tags_apart([apart] * 9, [[0, 1]] * 9)
    assert not tells_tags_apart([together] * 9, [[0, 1]] * 9)
    assert tells_tags_apart([together] * 9, [[0, 1]] + [[0]] * 8)
