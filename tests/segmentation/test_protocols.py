import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import write_data

from pipeline.config import Evaluate
from pipeline.segmentation.evaluation.protocols import Case, match_cases, score_case
from pipeline.segmentation.methods.tw_finch import cluster
from pipeline.segments import Segments


def case(activity, labels, truth, predicted):
    sides = [{str(n): Segments.from_frames(x) for n, x in enumerate(s)} for s in (truth, predicted)]
    steps = max(map(max, predicted)) + 1
    return Case(list(labels), [(activity, step) for step in range(steps)], *sides)


def scores(cases, key="mof", **settings):
    protocol = Evaluate().updated(settings)
    pairs = match_cases(cases, protocol)
    return [score_case(cases[a], pairs[a], protocol).scores[key] for a in cases]


def test_each_matching_is_stricter_than_the_last():
    cases = {
        "tea": case("tea", "ab", [[0, 0, 1, 1], [0, 1]], [[0, 0, 1, 1], [1, 0]]),
        "jam": case("jam", "bc", [[0, 1, 1, 1]], [[1, 0, 0, 0]]),
    }
    assert scores(cases, matching="recording") == [100, 100]
    assert scores(cases, matching="activity") == pytest.approx([200 / 3, 100])
    assert scores(cases, matching="global") == pytest.approx([200 / 3, 75])  # tea takes b


@pytest.mark.parametrize(
    ("predicted", "mof"), [([0, 1, 2, 2], 100), ([0, 1, -1, -1], 100), ([0, 1, -1, 2], 75)]
)
@pytest.mark.parametrize("matching", ["activity", "global"])
def test_background_goes_to_the_unassigned_frames_or_else_to_one_step(predicted, mof, matching):
    cases = {"": case("", "ab", [[0, 1, -1, -1]], [predicted])}
    assert scores(cases, matching=matching) == [100]
    assert scores(cases, matching=matching, background="score") == [mof]


@pytest.mark.parametrize("key", ["f1", "f1_majority", "f1@50"])
def test_a_perfect_prediction_of_recurring_steps_scores_100(key):
    truth = [[0, 0, 1, 1] * 20] * 3
    assert scores({"": case("", "ab", truth, truth)}, key) == [100]


def test_test_recordings_are_not_trained_on_and_take_the_training_sets_matching(hvq):
    write_data(Path("data"))
    Path("test.split1.bundle").write_text("#bundle\n./data/groundTruth/r4.txt\nR5.txt\n")
    swapped = Path("data/labels/r5.txt").read_text().translate(str.maketrans("012", "120"))
    Path("data/labels/r5.txt").write_text(swapped)
    options = "--no-tracking", "-Strain.method=kmeans", "-Srun.jobs=1", "-Srun.seeds=2"
    hvq("run", "data", "--out", "held", *options, "-Sdata.test=test.split1.bundle")
    table = pd.read_csv("held/recording_scores.csv", index_col=["seed", "recording"])
    assert len(table) == 4 and table.mof[0, "r4"] > 95 and table.mof[0, "r5"] < 5
    assert "mof_spread" in pd.read_csv("held/activities.csv")
    summary = json.loads(Path("held/scores.json").read_text())
    assert summary["mof"] == pytest.approx(pd.read_csv("held/seed_scores.csv").mof.mean(), abs=1e-3)
    assert "training set" in summary["protocol"] and summary["used_for_naming"] == 0

    for path in [*Path("data").rglob("r4.*"), *Path("data").rglob("r5.*")]:
        path.unlink()
    hvq("run", "data", "--out", "without", *options)
    held, without = (Path(out, "models/data/model.safetensors") for out in ("held", "without"))
    assert held.read_bytes() == without.read_bytes()
    refused = hvq("run", "data", "--out", "held", *options, "-Sdata.test=[r4]", status=1)
    assert "no recording r4" in refused.stderr


def test_tw_finch_tells_a_repeated_look_apart_by_time():
    truth = np.repeat(np.arange(4), 60)
    noise = np.random.default_rng(0).normal(0, 0.1, (240, 8))
    assert (cluster(np.eye(8)[[0, 1, 0, 2]][truth] + noise, 4) == truth).all()
