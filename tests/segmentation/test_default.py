"""What the default method promises without labels."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, clear_recordings
from synthetic_steps import from_transcripts, mof

from benchmarks import default as benchmark
from benchmarks.labelled_sets import label_count, matched_scores, read_labelled
from benchmarks.video_joined import join_clips
from pipeline import Segmenter, UserError
from pipeline.segmentation.measures import label_free_measures
from pipeline.segmentation.methods.hvq.continuation import continued, joined
from pipeline.segments import Segments, equal_split

CASES = ROOT / "tests" / "cases"
VARIED = [[0, 1, 2, 3, 4]] * 5 + [[0, 1, 3, 4], [0, 1, 2, 1, 2, 3, 4], [0, 3, 1, 2, 4]]


def shuffled_parts(frames, count, rng):
    parts = np.array_split(frames, count)
    return [parts[n] for n in rng.permutation(count)]


@pytest.fixture(scope="module")
def varied():
    features, truths = from_transcripts(VARIED, shortest=200)
    return Segmenter(5).fit(features), features, truths


def test_steps_may_be_skipped_repeated_or_reordered_and_boundaries_are_finer_than_ticks(varied):
    segmenter, _, truths = varied
    found = [Segments.from_frames(steps) for steps in segmenter.labels_]
    assert [segments.values.tolist() for segments in found] == VARIED
    errors = [
        np.abs(s.stops - Segments.from_frames(t).stops) for s, t in zip(found, truths, strict=True)
    ]
    assert segmenter.model_.structure.pooling >= 8 and np.concatenate(errors).mean() < 0.1


@pytest.mark.parametrize("sharpness", [0.001, 1, 10, 33, 100, 1000, 10**9])
def test_no_sharpness_wrecks_the_decoding(varied, sharpness):
    segmenter, features, truths = varied
    segmenter.save("model")
    blunt = Segmenter.load("model").set_params(params={"fifa.sharpness": sharpness})
    assert mof(truths, blunt.predict(features)) > 98


def test_a_part_gets_only_the_steps_that_it_holds(varied):
    segmenter, features, truths = varied
    for part, truth in zip(*(np.array_split(x[0], 8) for x in (features, truths)), strict=True):
        assert np.mean(segmenter.predict(part) == truth) > 0.95


def test_only_files_that_continue_one_another_are_joined():
    rng = np.random.default_rng(0)
    walks = rng.normal(size=(5, 400, 12)).cumsum(axis=1) + 50 * rng.normal(size=(5, 1, 12))
    parts = [part for walk in walks for part in np.array_split(walk, 4)]
    np.testing.assert_array_equal(joined(parts, continued(parts)), walks)
    assert not continued(parts[::-1]).any()
    at_rest = [np.pad(walk, ((20, 20), (0, 0))) + rng.normal(size=(440, 12)) for walk in walks]
    assert not continued(at_rest).all()


def test_a_spike_costs_only_its_own_frames(varied):
    segmenter, features, truths = varied
    spiked = features[0].copy()
    spiked[100] = 1e5 * np.arange(1, 17)
    assert np.mean(segmenter.predict(spiked) == truths[0]) > 0.98


def test_background_takes_the_frames_that_resemble_no_step():
    features, _ = from_transcripts(VARIED)
    segmenter = Segmenter(5, params={"decode.background": 0.1}).fit(features)
    x = features[0].copy()
    x[100:140] = x.mean(axis=0)
    steps = segmenter.predict(x)
    assert (steps[103:137] == -1).all() and (steps == -1).sum() <= np.ceil(0.1 * len(x))


@pytest.mark.parametrize("method", ["hvq", "kmeans"])
@pytest.mark.parametrize("decoder", ["fifa", "viterbi"])
def test_a_fixed_order_is_obeyed(method, decoder):
    features, _ = from_transcripts(VARIED)
    labels = Segmenter(5, method=method, decoder=decoder, order="fixed").fit_predict(features)
    assert all((np.diff(steps) >= 0).all() for steps in labels)


def test_clear_steps_of_very_unequal_length_are_not_evened_out():
    rng = np.random.default_rng(0)
    centres, lengths = rng.normal(size=(4, 16)), np.array([30, 700, 60, 200])
    truths = [
        np.repeat(range(4), (lengths * rng.uniform(0.8, 1.2, 4)).astype(int)) for _ in range(8)
    ]
    features = [centres[truth] + rng.normal(size=(len(truth), 16)) for truth in truths]
    assert mof(truths, Segmenter(4).fit_predict(features)) > 98


@pytest.mark.parametrize("rounds", [6, 150])
def test_cycles_in_a_single_recording(rounds):
    features, truths = from_transcripts([[0, 1, 2, 3] * rounds])
    segmenter = Segmenter(4).fit(features)
    assert mof(truths, segmenter.labels_) > 95
    assert "recur" in segmenter.findings_.conclusions[0]


@pytest.mark.parametrize("steps", [3, 6, 13])
def test_the_number_of_clear_steps_is_found(steps):
    assert Segmenter().fit(clear_recordings(steps=steps, width=16)[0]).n_steps_ == steps


def test_units_do_not_matter():
    features, truths = from_transcripts(VARIED)
    for scale in (1e-6, 1e6):
        assert mof(truths, Segmenter(5).fit_predict([(x + 50) * scale for x in features])) > 99


def test_fine_codes_tell_apart_two_ways_of_doing_a_step():
    features, ways = from_transcripts([[0, 1 + n % 2, 3, 4] for n in range(10)])
    segmenter = Segmenter(codebooks=[5, 4]).fit(features)
    assert mof([np.where(way == 2, 1, way) for way in ways], segmenter.labels_) > 99
    assert mof(ways, [segmenter.segment(x).codes.to_frames() for x in features]) > 99


def test_every_level_has_its_size_and_every_code_one_parent():
    hierarchy = (
        Segmenter(codebooks=[17, 9, 5]).fit(from_transcripts(VARIED)[0]).model_.structure.hierarchy
    )
    assert [len(set(level)) for level in hierarchy.T] == [17, 9, 5]
    assert len(np.unique(hierarchy[:, 1:], axis=0)) == 9


@pytest.mark.parametrize(
    "setting", [{"hvq.encoder": False}, {"hvq.movement": 3}, {"hvq.context": 0}, {"hvq.starts": 20}]
)
@pytest.mark.filterwarnings("ignore:No shared steps")
def test_each_option_acts(setting):
    loudness = np.repeat([1, 5, 1, 9], 25)[:, None]
    features = list(loudness * np.random.default_rng(0).normal(size=(3, 100, 4)))
    fits = (
        Segmenter(4, order="free", epochs=1, params=params).fit(features)
        for params in ({}, setting)
    )
    usual, changed = (fit.model_.weights["encoder.codes"] for fit in fits)
    assert not np.array_equal(usual, changed)


def test_a_duration_in_seconds_needs_the_rate(varied):
    with pytest.raises(UserError, match="needs the frame rate"):
        Segmenter(5, params={"data.step_duration": "2s"}).fit(varied[1])


def test_a_stated_duration_finds_the_short_stages_of_sleep(shared):
    features, truths = read_labelled(shared / "sleep")
    hint = {"data.step_duration": "90s", "data.fps": 1 / 30}
    plain, hinted = (
        matched_scores(truths, Segmenter(5, params=p).fit_predict(features)) for p in ({}, hint)
    )
    assert hinted["f1@50"] > plain["f1@50"] + 2 and hinted["mof"] > plain["mof"] - 1


@pytest.mark.parametrize("case", ["zero-rows", "float32"])
def test_a_machine_that_is_off_and_large_offsets(hvq, tmp_path, case):
    hvq("run", CASES / case / "data", "--out", "out", "--no-tracking")
    assert json.loads((tmp_path / "out/scores.json").read_text())["mof"] > 99


def test_a_row_of_sentinels_leaves_the_steps(hvq, tmp_path):
    hvq("run", CASES / "sentinel/data", "--out", "out", "--no-tracking", "-Sdata.steps=3")
    assert len((tmp_path / "out/segments/data/r0.csv").read_text().splitlines()) == 1 + 3


def test_a_raw_oscillation_gets_advice_that_works(hvq, tmp_path):
    run = "run", CASES / "f1-over-100/data", "--out", "out", "--no-tracking"
    assert "data.window" in hvq(*run).stderr
    hvq(*run, "-Sdata.window=16", "-Sdata.hop=4")
    assert len((tmp_path / "out/segments/data/r.csv").read_text().splitlines()) == 1 + 5


@pytest.mark.parametrize("steps", [3, "auto"])
def test_noise_is_called_noise(hvq, tmp_path, steps):
    done = hvq(
        "run", CASES / "noise/data", "--out", "out", "--no-tracking", f"-Sdata.steps={steps}"
    )
    assert "No shared steps" in done.stderr
    assert "No shared steps" in (tmp_path / "out/report.html").read_text()
    assert json.loads((tmp_path / "out/measures.json").read_text())["shared_steps"] == 0
    segments = np.loadtxt(min(tmp_path.glob("out/segments/*/*")), delimiter=",", skiprows=1)
    assert segments[:, 3].max() <= 0.5


def test_label_free_measures_prefer_the_truth_to_an_equal_split():
    features, truths = from_transcripts(VARIED)
    true = label_free_measures(features, list(map(Segments.from_frames, truths)))
    equal = label_free_measures(features, [equal_split(len(x), 5) for x in features])
    assert all(true[key] > equal[key] for key in ("sequence_gain", "neighbour_agreement"))


def test_spare_cores_change_nothing():
    features, _ = from_transcripts(VARIED)
    one, three = (Segmenter(params={"run.jobs": jobs}).fit(features).model_ for jobs in (1, 3))
    np.testing.assert_equal(one.weights, three.weights)


@pytest.mark.filterwarnings("ignore:No shared steps")
@pytest.mark.parametrize(
    ("name", "least", "ordered"),
    [
        ("mad", 81, True),
        ("cnc", 50, True),
        ("hapt", 88, False),
        ("salads-accel", 40, False),
        ("salads-cnn", 81, False),
        ("suturing", 42, False),
    ],
)
def test_accuracy_on_real_data(shared, name, least, ordered):
    features, truths = read_labelled(shared / name)
    segmenter = Segmenter(label_count(truths)).fit(features)
    assert matched_scores(truths, segmenter.labels_)["mof"] >= least
    assert segmenter.model_.structure.ordered == ordered
    if name == "suturing":  # a clip of ten seconds
        assert len(set(segmenter.predict(features[0][300:400]))) <= 4


def test_short_steps_in_any_order_are_not_taken_for_noise(shared):
    features, truths = read_labelled(shared / "finch")
    rng = np.random.default_rng(0)
    orders = [np.concatenate(shuffled_parts(np.arange(len(x)), 8, rng)) for x in features]
    segmenter = Segmenter(12).fit([x[order] for x, order in zip(features, orders, strict=True)])
    steps = [found[np.argsort(o)] for found, o in zip(segmenter.labels_, orders, strict=True)]
    assert segmenter.findings_.shared_steps and matched_scores(truths, steps)["mof"] > 50


def test_the_one_order_of_weak_features_is_found_from_few_recordings(shared):
    features, truths = read_labelled(shared / "mad")
    for seed in range(4):
        drawn = np.sort(np.random.default_rng(seed).permutation(len(truths))[:8])
        steps = Segmenter(10, seed=seed).fit_predict([features[n] for n in drawn])
        assert matched_scores([truths[n] for n in drawn], steps)["mof"] > 65


def test_actions_in_one_order_are_not_cut_into_the_phases_of_their_movement(shared, hvq):
    join_clips(shared / "video/weizmann-silhouettes", Path("joined"))
    hvq("run", "joined", "--out", "out", "--no-tracking", "-Sextract.backbone=none")
    assert json.loads(Path("out/scores.json").read_text())["mof"] > 75


def test_real_fine_codes_parts_and_logs_lose_little(shared):
    for usual_loss in (
        benchmark.fine_codes(shared / "hapt", [12, 4], 0),
        benchmark.predicted_eighths(shared / "hapt", 0),
        benchmark.joined(shared / "hapt", 0),
        benchmark.trained_eighths(shared / "hapt", 0, every=1),
    ):
        so, usual = usual_loss
        assert usual > 85 and so > usual - 5
