"""What the default method promises."""

import numpy as np
import pytest
from helpers import clear_recordings

from benchmarks import accuracy
from pipeline import Segmenter
from pipeline.segmentation.evaluation.scoring import match_and_score
from pipeline.segmentation.measures import label_free_measures
from pipeline.segments import Segments, equal_split


def mof(truths, predictions):
    sides = (accuracy.named(map(Segments.from_frames, side)) for side in (truths, predictions))
    return match_and_score(*sides).scores["mof"]


def from_transcripts(transcripts, shortest=60):
    """Synthetic recordings with clear steps."""
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(np.max(np.concatenate(transcripts)) + 1, 16))
    truths = [
        np.repeat(steps, rng.integers(shortest, 3 * shortest, len(steps))) for steps in transcripts
    ]
    return [centres[truth] + rng.normal(size=(len(truth), 16)) for truth in truths], truths


VARIED = [[0, 1, 2, 3, 4]] * 5 + [[0, 1, 3, 4], [0, 1, 2, 1, 2, 3, 4], [0, 3, 1, 2, 4]]


def test_steps_may_be_skipped_repeated_or_reordered_and_boundaries_are_finer_than_ticks():
    features, truths = from_transcripts(VARIED, shortest=200)
    segmenter = Segmenter(5).fit(features)
    found = [Segments.from_frames(steps) for steps in segmenter.labels_]
    assert [segments.values.tolist() for segments in found] == VARIED
    errors = [
        np.abs(s.stops - Segments.from_frames(t).stops) for s, t in zip(found, truths, strict=True)
    ]
    assert segmenter.model_.structure.pooling >= 8 and np.concatenate(errors).mean() < 0.5


@pytest.mark.parametrize("method", ["hvq", "kmeans"])
@pytest.mark.parametrize("decoder", ["fifa", "viterbi"])
def test_a_fixed_order_is_obeyed(method, decoder):
    features, _ = from_transcripts(VARIED)
    labels = Segmenter(5, method=method, decoder=decoder, order="fixed").fit_predict(features)
    assert all((np.diff(steps) >= 0).all() for steps in labels)


def test_cycles_in_a_single_recording():
    features, truths = from_transcripts([[0, 1, 2, 3] * 6])
    assert mof(truths, Segmenter(4).fit_predict(features)) > 95


@pytest.mark.parametrize("steps", [3, 6, 13])
def test_the_number_of_clear_steps_is_found(steps):
    assert Segmenter().fit(clear_recordings(steps=steps, width=16)[0]).n_steps_ == steps


def test_units_do_not_matter():
    features, truths = from_transcripts(VARIED)
    for scale in (1e-6, 1e6):
        assert mof(truths, Segmenter(5).fit_predict([(x + 50) * scale for x in features])) > 99


def test_background_takes_the_frames_that_resemble_no_step():
    features, _ = from_transcripts(VARIED)
    segmenter = Segmenter(5, params={"decode.background": 0.1}).fit(features)
    x = features[0].copy()
    x[100:140] = x.mean(axis=0)
    steps = segmenter.predict(x)
    assert (steps[103:137] == -1).all() and (steps == -1).sum() <= np.ceil(0.1 * len(x))


def test_label_free_measures_prefer_the_truth_to_an_equal_split():
    features, truths = from_transcripts(VARIED)
    true = label_free_measures(features, list(map(Segments.from_frames, truths)))
    equal = label_free_measures(features, [equal_split(len(x), 5) for x in features])
    assert all(true[key] > equal[key] for key in ("sequence_gain", "neighbour_agreement"))


@pytest.mark.parametrize(
    ("name", "least"),
    [("mad", 75), ("hapt", 80), ("salads-accel", 40), ("salads-cnn", 77), ("coffee", 65)],
)
def test_accuracy_on_real_data(shared, name, least):
    result = accuracy.trial(shared, name, {}, seed=0)
    assert result["mof"] >= least and result["auroc"] > 0.55


def test_the_one_order_of_weak_features_is_found_from_few_recordings(shared):
    draws = [accuracy.trial(shared, "mad", {}, seed, count=8)["mof"] for seed in range(6)]
    assert min(draws) > 65


def test_new_people_score_like_those_trained_on(shared):
    recordings, truths = accuracy.load(shared, "hapt")
    predictions = Segmenter(12).fit(recordings[:45]).predict(recordings)
    frames = [truth.to_frames() for truth in truths]
    assert mof(frames[45:], predictions[45:]) > mof(frames[:45], predictions[:45]) - 5


def test_spare_cores_change_nothing():
    features, _ = from_transcripts(VARIED)
    one, three = (Segmenter(params={"run.jobs": jobs}).fit(features).model_ for jobs in (1, 3))
    np.testing.assert_equal(one.weights, three.weights)
