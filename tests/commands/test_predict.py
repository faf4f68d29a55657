"""`hvq predict` judges new recordings against the training set."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, clear_recordings, write_data

from benchmarks import other_procedures

RUN = "run", "data", "--out", "out", "--no-tracking", "-Sdata.fps=10", "-Srun.jobs=1"


@pytest.fixture
def new(tmp_path):
    """Twelve recordings to train on, and new ones: usual, slow, and of another procedure."""
    write_data(tmp_path / "data", count=12)
    features, truths = clear_recordings(count=13)
    usual, middle = features[-1], features[-1][truths[-1] == 1]
    slow = np.insert(usual, np.argmax(truths[-1] == 1), np.tile(middle, (6, 1)), axis=0)
    other = clear_recordings(seed=5)[0][0]
    Path("new").mkdir()
    for name, recording in {"usual": usual, "slow": slow, "other": other}.items():
        np.save(f"new/{name}", recording)
    return len(usual)


def test_a_model_folder_alone_keeps_the_rate_the_names_and_the_training_set(hvq, new, open_page):
    hvq(*RUN)
    shutil.move("out/models/data", "model")
    shutil.rmtree("out")
    assert "procedure at all: other" in hvq("predict", "model", "new", "--out", "found").stdout
    table = pd.read_csv("found/recordings.csv", index_col="recording")
    assert table.unusual.to_dict() == {"other": True, "slow": True, "usual": False}
    assert table.seconds["usual"] == new / 10
    deviations = pd.read_csv("found/deviations.csv", index_col="recording")
    assert deviations.kind.to_dict() == {"other": "other_procedure", "slow": "overlong"}
    segments, slow = pd.read_csv("found/slow.csv"), deviations.loc["slow"]
    assert (slow["name"], slow.start) == ("s1", segments.stop.iloc[0])
    assert slow.stop_seconds == segments.start.iloc[-1] / 10
    moves = pd.read_csv("found/transitions.csv").query("recording == 'usual'")
    assert moves[["from_name", "to_name", "count"]].values.tolist() == [
        ["s0", "s1", 1],
        ["s1", "s2", 1],
    ]

    page = open_page("found/report.html")
    assert "1 of 3 recordings does not look like this procedure" in page.inner_text("#warnings")
    assert "12 training recordings" in page.inner_text("#overview")
    page.click("#unusual a:text-is('slow')")
    assert "a typical training recording" in page.inner_text("#timeline")


@pytest.mark.parametrize("method", ["kmeans", "equal"])
def test_any_method_notices_another_procedure_and_the_tables_grow(hvq, new, method):
    hvq(*RUN, f"-Strain.method={method}")
    for name in ("other", "usual"):
        hvq("predict", "out/models/data", f"new/{name}.npy", "--out", "found")
    table = pd.read_csv("found/recordings.csv", index_col="recording")
    assert table.other_procedure.to_dict() == {"other": True, "usual": False}
    shutil.copy("new/usual.npy", "Durations.npy")
    refused = hvq("predict", "out/models/data", "Durations.npy", "--out", "found", status=1)
    assert "rename the recording" in refused.stderr


def test_a_model_without_a_reference_says_what_it_cannot_judge(hvq, new):
    said = hvq("predict", ROOT / "tests/stored/hvq", "new", "--out", "found").stderr
    assert "keeps nothing of its training set" in said
    assert len(pd.read_csv("found/durations.csv")) == 9 and Path("found/report.html").exists()


def test_held_out_real_recordings_pass_and_altered_ones_do_not(shared):
    features, _ = other_procedures.read_labelled(shared / "suturing")
    flagged = other_procedures.flagger(features[:18], 9, "kmeans")
    rng = np.random.default_rng(0)
    assert sum(map(flagged, features[18:])) <= 1
    assert sum(flagged(x[: len(x) // 2]) for x in features[18:]) <= 1
    for change in ("Backwards", "Halves of the channels swapped", "Frames shuffled"):
        assert all(flagged(other_procedures.CHANGES[change](x, rng)) for x in features[18:])


def test_times_are_true_across_a_pause_and_durations_leave_it_out(hvq, new, open_page):
    hvq(*RUN)
    frames = np.load("new/slow.npy")
    times = np.arange(len(frames)) / 10 + 500 * (np.arange(len(frames)) >= 10)
    pd.DataFrame(frames).add_prefix("x").assign(time=times).to_csv("paused.csv", index=False)
    hvq("predict", "out/models/data", "paused.csv", "--out", "found")
    slow = pd.read_csv("found/deviations.csv").squeeze()
    assert (slow["name"], slow.start_seconds) == ("s1", pytest.approx(times[slow.start]))
    assert pd.read_csv("found/durations.csv").seconds.sum() == pytest.approx(len(frames) / 10)
    page = open_page("found/report.html")
    page.click("#unusual a")
    spans = [
        row.locator("td").all_text_contents()[:3] for row in page.locator("#details tbody tr").all()
    ]
    assert spans[:2] == [["s0", "0", "1"], ["s0", "501", f"{slow.start_seconds:g}"]]
