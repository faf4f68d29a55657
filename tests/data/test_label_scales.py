"""Labels reach their recording and its frames, whatever their clock, unit and place."""

import numpy as np
import pandas as pd
import pytest
from reading import read, write_files

ROW = np.arange(300)
SIGNAL = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)), columns=["a", "b", "c"])
UNIX_MS = 1_700_000_000_000
CLOCK = {"time": ROW / 25}
RIGHT = [(0, 100, "0"), (100, 300, "1")]
STEP = pd.Series((ROW >= 100).astype(int))


def table(*edges, header="start,end"):
    return f"{header},label\n{edges[0]},{edges[1]},0\n{edges[1]},{edges[2]},1\n"


def dataset_of(labels, clock=CLOCK, name="labels/r.csv", recording="r.csv", **settings):
    files = {recording: SIGNAL.assign(**clock), name: labels}
    return read(write_files("data", files), **settings)


def segments(dataset):
    assert not dataset.problems and list(dataset.stores) == ["data"]
    truth = dataset.truth["data"]
    (own,) = truth.recordings.values()
    return [(start, stop, truth.names[label]) for start, stop, label in own.rows() if label >= 0]


SCALES = {
    "ms without a unit": (table(0, 4000, 12000), CLOCK),
    "ms as a time": (table(0, 4000, 12000, header="start_time,end_time"), CLOCK),
    "ns": (table(0, 4 * 10**9, 12 * 10**9, header="start_ns,end_ns"), CLOCK),
    "minutes": (table(0, 4 / 60, 0.2, header="start (min),end (min)"), CLOCK),
    "Unix ms": (table(UNIX_MS, UNIX_MS + 4000, UNIX_MS + 12000), {"time": UNIX_MS + ROW * 40}),
    "from the first row": (table(0.001, 4, 12), {"time": 3 + ROW / 25}),
    "on the clock": (table(3.001, 7, 15), {"time": 3 + ROW / 25}),
    "under pandas' header": (STEP.to_csv(index=False), CLOCK),
    "under any header": (STEP.rename("x").to_csv(index=False), CLOCK),
}


@pytest.mark.parametrize("scale", SCALES)
def test_every_scale_gives_the_same_frames(scale):
    assert segments(dataset_of(*SCALES[scale])) == RIGHT


def test_ms_that_cover_a_part_are_asked_about():
    labels = table(0, 4000, 8000)
    assert "data.label_unit" in dataset_of(labels).problems[0]
    assert segments(dataset_of(labels, label_unit="ms"))[-1] == (100, 200, "1")


def test_labels_in_another_zone_are_told_the_recordings_start():
    dates = pd.date_range("2024-03-01 10:00", periods=300, freq="40ms", tz="+01:00")
    labels = table("10:00:00", "10:00:04", "10:00:12")
    assert "2024-03-01 09:00:00" in dataset_of(labels, {"time": dates}).problems[0]
    assert segments(dataset_of(labels.replace("10:", "09:"), {"time": dates})) == RIGHT


@pytest.mark.parametrize(
    ("name", "recording"),
    [
        ("transcriptions/r.csv", "r.csv"),
        ("r_events.csv", "r.csv"),
        ("labels/labels_r.csv", "r.csv"),
        ("labels/r.Table.1.selections.txt", "r.csv"),
        ("labels/7.csv", "007.csv"),
        ("labels/r.csv", "r_superanimal_topviewmouse_hrnetw32.csv"),
    ],
)
def test_labels_find_their_recording(name, recording):
    assert segments(dataset_of(table(0, 100, 300), CLOCK, name, recording)) == RIGHT


@pytest.mark.parametrize(
    "labels",
    [
        "NA\n" * 100 + "rear\n" * 200,
        pd.DataFrame({"groom": STEP - 1, "rear": 2 * STEP - 1}).to_csv(),
    ],
    ids=["R", "DeepEthogram"],
)
def test_a_missing_label_marks_nothing(labels):
    dataset = dataset_of(labels)
    assert segments(dataset) == [(100, 300, "rear")]
    assert not dataset.truth["data"].marks("r")[:100].any()
