"""The small inputs in tests/cases, each with the right values in its expected.txt."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reading import CASES, arrays, read

STEPS = [[0, 80, "reach"], [80, 200, "hold"], [200, 300, "drop"]]
ABC = ["a", "b", "c"]
POINTS = [f"{part}.{axis}" for part in ("snout", "ear", "rump") for axis in "xy"]
SAME_STEPS = (
    *("boris-binary-table", "boris-observation-id", "boris-tabular-v8", "elan-dependent-tier"),
    *("elan-tab-columns", "elan-tab-export", "epic-kitchens", "frames-with-tabs"),
    *("jigsaws-spaces", "label-studio-json", "praat-textgrid", "time-and-label", "via-csv"),
)
# What `hvq check --json` says of the first recording, and how many recordings there are.
EXPECTED = {name: {"labels": STEPS, "fps": 25, "columns": ABC} for name in SAME_STEPS} | {
    "array-channels-first": {"count": 3, "frames": 300, "width": 6},
    "cholec-25-to-1": {"labels": [[0, 10, "reach"], [10, 30, "hold"], [30, 40, "drop"]]},
    "dlc-file-names": {"name": "pen1", "labels": STEPS},
    "dlc-likelihood": {"frames": 300, "width": 6, "columns": POINTS},
    "dlc-lost-points": {"count": 6, "width": 8},
    "dlc-part-named-target": {"frames": 300, "width": 6},
    "dlc-two-models-part-order": {"count": 2, "columns": POINTS},
    "elan-time-origin": {"labels": [[50, 80, "reach"], *STEPS[1:]]},
    "f1-over-100": {"frames": 1000, "width": 1},
    "features-subfolder": {"name": "r0"},
    "float32": {"count": 4, "width": 4},
    "format-bvh": {"frames": 300, "width": 3, "fps": 120},
    "format-h5": {"name": "cage", "frames": 300, "columns": POINTS},
    "format-parquet": {"frames": 300, "width": 6, "fps": 30},
    "format-xlsx": {"frames": 300, "columns": ABC, "fps": 100},
    "label-column-other-name": {"frames": 300, "columns": ABC},
    "label-leak": {"count": 4, "width": 4, "left_out": {"ground_truth": "labels"}},
    "lerobot-as-csv": {"count": 3, "frames": 100, "columns": ["j0", "j1", "j2"], "fps": 30},
    "mediapipe-long": {"frames": 300, "width": 6},
    "newest-first": {"count": 4, "width": 4, "fps": 10},
    "noise": {"count": 4, "width": 4},
    "rising-first-column": {"count": 4, "width": 5, "fps": 10},
    "sentinel": {"count": 4, "width": 4},
    "sleap-skipped-frames": {"count": 3, "frames": 300, "width": 4},
    "sleap-two-tracks": {"frames": 300, "width": 8},
    "start-end-whole-seconds": {
        "labels": [[0, 75, "reach"], [75, 200, "hold"], [225, 300, "drop"]]
    },
    "temperature-T": {"count": 4, "width": 5, "fps": 10, "left_out": {"time": "the time"}},
    "time-gap": {"count": 4, "fps": 10, "seconds": [0, 91.1]},
    "time-in-ms": {"frames": 300, "columns": ABC, "fps": 50},
    "time-iso": {"frames": 300, "width": 3, "fps": 25},
    "time-one-step-back": {"frames": 300, "columns": ABC, "fps": 100},
    "time-pause": {"fps": 100, "labels": [[0, 150, "reach"], [150, 300, "hold"]]},
    "time-starts-late": {"frames": 300, "labels": [*STEPS[:2], [200, 250, "drop"]]},
    "vicon-devices": {"frames": 300, "fps": 1000, "columns": [*"1234", "EMG1", "EMG2"]},
    "xsens-dot": {"frames": 300, "width": 3, "fps": 60},
    "zero-rows": {"count": 8, "width": 2},
}
REFUSED = {"boris-two-subjects": "data.subject", "format-openpose": "OpenPose"}


def data(case):
    return CASES / case / "data"


def checked(hvq, case, *arguments, status=0):
    return json.loads(hvq("check", data(case), "--json", *arguments, status=status).stdout)


def run(hvq, case, *settings):
    options = [word for setting in ("run.jobs=1", *settings) for word in ("-S", setting)]
    hvq("run", data(case), "--out", "out", "--no-tracking", *options)


def test_every_case_is_tested():
    assert {*EXPECTED, *REFUSED} == {path.name for path in CASES.iterdir() if path.is_dir()}


@pytest.mark.parametrize("case", EXPECTED)
def test_what_check_finds(hvq, case):
    recordings = checked(hvq, case)["recordings"]
    found, expected = recordings[0] | {"count": len(recordings)}, {"count": 1} | EXPECTED[case]
    assert {key: found[key] for key in expected} == expected


@pytest.mark.parametrize("case", REFUSED)
def test_what_check_refuses_by_name(hvq, case):
    (problem,) = checked(hvq, case, status=1)["problems"]
    assert REFUSED[case] in problem


def test_a_subject_can_be_chosen(hvq):
    found = checked(hvq, "boris-two-subjects", "-S", "data.subject=m1")
    assert found["recordings"][0]["labels"] == STEPS


def test_check_shows_roles_rate_and_coverage(hvq):
    shown = hvq("check", data("time-starts-late")).stdout
    assert shown.splitlines()[4].split()[-4:] == ["25", "83%", "1", "3"]
    assert "features: a, b, c" in shown and "the time: Time (s)" in shown


def test_files_beside_the_features_folder_are_named():
    assert read(data("features-subfolder")).notes == ["not read: r0.csv, r1.csv, r2.csv, r3.csv"]


def test_unlikely_points_are_gaps():
    snout = arrays(read(data("dlc-likelihood"), pose="raw"))["pen1"][:, :2]
    np.testing.assert_allclose(snout[119:151], np.linspace(snout[119], snout[150], 32), rtol=1e-5)


def test_body_parts_are_matched_by_name():
    np.testing.assert_array_equal(*arrays(read(data("dlc-two-models-part-order"))).values())


def test_skipped_frames_keep_their_place():
    rows = pd.read_csv(data("sleap-skipped-frames") / "cage0.csv")
    frames = arrays(read(data("sleap-skipped-frames")))["cage0"]
    np.testing.assert_allclose(frames[rows.frame_idx, 0], rows["snout.x"], rtol=1e-6)


def test_rows_newest_first_are_turned_round():
    rows = pd.read_csv(data("newest-first") / "r0.csv").iloc[::-1, 1:]
    np.testing.assert_allclose(arrays(read(data("newest-first")))["r0"], rows, rtol=1e-6)


def test_rows_of_zeros_stay():
    rows = pd.read_csv(data("zero-rows") / "r0.csv").to_numpy(np.float32)
    np.testing.assert_array_equal(arrays(read(data("zero-rows")))["r0"], rows)


def test_a_sentinel_is_a_gap_and_is_named(hvq):
    dataset = read(data("sentinel"))
    frames = arrays(dataset)["r0"]
    np.testing.assert_allclose(frames[99], (frames[98] + frames[100]) / 2, atol=1e-6)
    assert "-9999" in dataset.notes[0] and "r0" in dataset.notes[0]
    run(hvq, "sentinel", "data.steps=3")
    assert len(pd.read_csv("out/segments/data/r0.csv")) == 3


@pytest.mark.parametrize("case", ["dlc-lost-points", "float32"])
def test_the_steps_are_found_and_predicted_alike(hvq, case):
    run(hvq, case)
    assert json.loads(Path("out/scores.json").read_text())["mof"] > 99
    hvq("predict", "out/models/data", data(case) / "r3.csv", "--out", "new")
    assert Path("new/r3.csv").read_text() == Path("out/segments/data/r3.csv").read_text()


def test_exported_seconds_skip_a_pause(hvq):
    run(hvq, "time-gap", "data.steps=3")
    hvq("export", "out", "--format", "audacity", "--out", "tracks")
    starts = pd.read_csv("tracks/data/r0.txt", sep="\t", header=None)[0]
    assert starts.tolist() == pytest.approx([0, 9.5, 80.9], abs=0.3)
