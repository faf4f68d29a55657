import json
from itertools import groupby

import numpy as np
import pandas as pd
import pytest
from helpers import write_data

from pipeline.segmentation.evaluation.metrics import KEYS, edit_score
from pipeline.segmentation.evaluation.scoring import match_and_score
from pipeline.segments import Segments


def score(truth, predicted, **options):
    sides = (
        {str(n): Segments.from_frames(x) for n, x in enumerate(side)} for side in (truth, predicted)
    )
    return match_and_score(*sides, **options).scores


def random_frames(rng, frames, low, high):
    return np.repeat(rng.integers(low, high, frames), rng.integers(1, 30, frames))[:frames]


def test_reference_scores_of_real_predictions(hvq, shared):
    folder = shared / "breakfast"
    result = json.loads(
        hvq("evaluate", folder / "segments.csv", folder / "predictions.csv", "--json").stdout
    )
    expected = pd.read_csv(folder / "expected.csv", index_col="activity")
    errors = (pd.DataFrame(result["activities"]).T - expected).abs().max(skipna=False)
    assert errors.drop("edit").max() <= 0.001 and errors["edit"] <= 1
    assert (result["scored_recordings"], result["labelled_recordings"]) == (252, 1712)
    assert result["mof"] == pytest.approx(
        np.average(expected.mof, weights=expected.frames), abs=0.001
    )
    assert result["jsd"] == pytest.approx(
        np.average(expected.jsd, weights=expected.frames), abs=0.001
    )
    assert result["f1"] == pytest.approx(expected.f1.mean(), abs=0.001)


def test_a_case_with_background_and_unassigned_frames_worked_by_hand():
    truth = [0] * 4 + [-1] * 2 + [0] * 2 + [1] * 4
    predicted = [5] * 8 + [-1] * 1 + [7] * 3
    scores = score([truth], [predicted], jsd_bin=2)
    assert scores["mof"] == pytest.approx(90)
    assert scores["miou"] == pytest.approx(87.5)
    assert scores["f1"] == pytest.approx(200 / 3)  # S = 1, precision 1/2, recall 1/1
    assert scores["edit"] == pytest.approx(200 / 3)  # 0 0 1 against 0 1
    assert scores["f1@50"] == pytest.approx(80)  # two hits, two predicted, three true
    assert scores["jsd"] == pytest.approx(100)  # lengths 6 and 4 against 8, 1 and 3


def test_unmatched_steps_are_wrong_and_stay_distinct():
    scores = score([[0] * 10], [[1] * 6 + [2] * 2 + [3] * 2])
    assert (scores["mof"], scores["edit"]) == pytest.approx((60, 100 / 3))


def test_matching_is_once_per_activity():
    assert score([[0, 0, 1, 1]] * 2, [[0, 0, 1, 1], [1, 1, 0, 0]])["mof"] == 50


@pytest.mark.parametrize("seed", range(20))
def test_scores_are_unchanged_by_renaming_steps(seed):
    rng = np.random.default_rng(seed)
    truth, predicted = ([random_frames(rng, 200, -1, high) for _ in range(3)] for high in (4, 6))
    renaming = np.append(rng.permutation(6), -1)
    scores = score(truth, predicted)
    assert score(truth, [renaming[steps] for steps in predicted]) == pytest.approx(scores)
    assert all(0 <= scores[key] <= 100 for key in KEYS)
    perfect = score(truth, truth)
    assert [perfect[key] for key in ("mof", "miou", "edit", "f1@50")] == [100] * 4


@pytest.mark.parametrize("seed", range(40))
def test_edit_score_equals_the_textbook_recurrence(seed):
    rng = np.random.default_rng(seed)
    first, second = (rng.integers(-2, 3, rng.integers(low, 90)).tolist() for low in (0, 1))
    row = list(range(len(second) + 1))
    for i, a in enumerate(first, 1):
        above, row = row, [i]
        for j, b in enumerate(second, 1):
            row.append(min(above[j] + 1, row[-1] + 1, above[j - 1] + (a != b)))
    assert edit_score(first, second) == pytest.approx(1 - row[-1] / max(len(first), len(second)))


@pytest.mark.parametrize("seed", range(10))
def test_segments_round_trip(seed):
    frames = random_frames(np.random.default_rng(seed), 300, -1, 3)
    segments = Segments.from_json(Segments.from_frames(frames).to_json())
    assert segments.values.tolist() == [value for value, _ in groupby(frames)]
    assert segments.to_frames().tolist() == frames.tolist()
    assert segments.trimmed(123).to_frames().tolist() == frames[:123].tolist()


def test_evaluate_gives_a_runs_own_scores_from_any_of_its_forms(hvq, tmp_path):
    data = write_data(tmp_path / "data")
    hvq("run", data, "--out", "out", "--no-tracking", "-S", "train.method=equal")
    hvq("export", "out")
    hvq("export", "out", "--format", "mstcn")
    expected = json.loads((tmp_path / "out/scores.json").read_text())
    for truth in (data, data / "labels"):
        for predictions in (
            "out",
            "out/segments",
            "out/segments/data",
            "out/export/csv/segments.csv",
            "out/export/mstcn",
        ):
            found = json.loads(hvq("evaluate", truth, predictions, "--json").stdout)
            assert [found[key] for key in KEYS] == [expected[key] for key in KEYS]
    (tmp_path / "out/segments/data/r0.csv").unlink()
    assert "5 of the 6 labelled recordings" in hvq("evaluate", data, "out").stdout
    (tmp_path / "out/segments/data/r1.csv").write_text("start,stop,step\n0,10,0\n")
    assert "r1.csv: covers 10 frames" in hvq("evaluate", data, "out", status=1).stderr
