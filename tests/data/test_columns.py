"""Which columns are features, and when each row was taken."""

import numpy as np
import pandas as pd
import pytest
from helpers import clear_recordings
from reading import arrays, read, write_files

from pipeline import Segmenter
from pipeline.data.time_axis import TimeAxis, run_times
from pipeline.support.errors import UserError

N = 300
ROW = np.arange(N)
SIGNAL = np.random.default_rng(0).normal(size=(N, 3)).round(3)
STEP = ROW // 100
DATES = pd.Timestamp("2024-02-01 23:59:55") + pd.to_timedelta(ROW * 40, "ms")


def table(first=None, **more):
    own = pd.DataFrame(SIGNAL, columns=["a", "b", "c"])
    return pd.concat([pd.DataFrame(first or {}), own], axis=1).assign(**more)


def one(content, name="r.csv", **settings):
    return read(write_files("data", {name: content}), **settings)


def labels(values):
    return "".join(f"s{value}\n" for value in values)


CLOCKS = {  # all at 25 a second
    "Unix ms": {"timestamp": 1_700_000_000_000 + ROW * 40},
    "Unix ns": {"time": 1_700_000_000_123_456_789 + ROW * 40_000_000},
    "Unix s": {"epoch": 1_700_000_000 + ROW / 25},
    "suffix": {"elapsed_ms": ROW * 40},
    "brackets": {"t [µs]": ROW * 40_000},
    "minutes": {"Time (min)": ROW / 1500},
    "German": {"Zeit": ROW / 25},
    "unknown word": {"Aika (s)": ROW / 25},
    "zone": {"when": DATES.strftime("%Y-%m-%dT%H:%M:%S.%f+01:00")},
    "day first": {"Date": DATES.strftime("%d/%m/%Y %H:%M:%S.%f")},
    "month name": {"Date": DATES.strftime("%d %b %Y %H:%M:%S.%f")},
    "month first": {"Date": DATES.strftime("%m/%d/%Y %H:%M:%S.%f")},
    "past midnight": {"Date": DATES.strftime("%Y-%m-%d"), "Time": DATES.strftime("%H:%M:%S.%f")},
    "whole seconds": {"Time (s)": ROW // 25},
    "wraps": {"SampleTimeFine": (2**32 - 2_000_000 + ROW * 40_000) % 2**32},
    "two clocks": {"time": 1_700_000_000 * 10**9 + ROW * 40_000_000, "seconds_elapsed": ROW / 25},
    "a lost reading": {"time": np.where(ROW % 70 == 0, np.nan, ROW / 25)},
    "a wild reading": {"time": np.where(ROW == 70, 0, 1.7e9 + ROW / 25)},
    "an unknown name": {"epoc": 1_700_000_000_000 + ROW * 40},
    "ROS": {"stamp.sec": 1_700_000_000 + ROW // 25, "stamp.nanosec": ROW % 25 * 40_000_000},
    "packets": {"time": ROW // 10 * 0.4 + ROW % 10 * 1e-4},
    "packets in ms": {"time_ms": ROW // 10 * 400 + ROW % 10 // 4},
    "late readings": {"time": ROW / 25 + 0.025 * (ROW % 6 == 3)},
    "twelve hours": {"Time": DATES.strftime("%I:%M:%S.%f %p")},
    "a colon before the ms": {"Time": DATES.strftime("%Y-%m-%d %H:%M:%S:%f").str[:-3]},
    "pandas' durations": {"Time": DATES - DATES[0]},
    "a spreadsheet's days": {"Time": 45000 + ROW / 25 / 86400},
    "days": {"time (days)": ROW / 25 / 86400},
    "with frames": {"frame": ROW + 1, "time": ROW / 25},
}


@pytest.mark.parametrize("clock", CLOCKS)
def test_every_clock_gives_the_rate_and_is_no_feature(clock):
    dataset = one(table(CLOCKS[clock]))
    np.testing.assert_allclose(arrays(dataset)["r"], SIGNAL, rtol=1e-6)
    axis = dataset.times["data"]["r"]
    assert axis.fps == 25
    assert axis.seconds(N - 1) - axis.seconds(0) == pytest.approx((N - 1) / 25, abs=0.1)


@pytest.mark.parametrize("header", ["%time,a,b,c\n", "# time,a,b,c\n", ""])
def test_a_unix_time_under_a_comment_or_no_header(header):
    rows = table({"time": 1_700_000_000_000 + ROW * 40}).to_csv(index=False, header=False)
    dataset = one(header + rows)
    np.testing.assert_allclose(arrays(dataset)["r"], SIGNAL, rtol=1e-6)
    assert dataset.fps["data"]["r"] == 25


ACTIGRAPH = "--- ActiLife v6.13 date format M/d/yyyy at 25 Hz\nEpoch Period (hh:mm:ss) "


@pytest.mark.parametrize(
    ("title", "fps"),
    [("FREQUENCY\t25", 25), (f"{ACTIGRAPH}00:00:00", 25), (f"{ACTIGRAPH}00:01:00", None)],
)
def test_a_title_states_the_rate(title, fps):
    assert one(f"{title}\n{table().to_csv(index=False)}").fps["data"].get("r") == fps


def test_sensors_that_take_turns_are_not_one_signal():
    mixed = table({"time": ROW / 25, "type": np.where(ROW % 2, "acc", "gyro")})
    assert "data.split_by=type" in one(mixed).problems[0]
    assert sorted(arrays(one(mixed, split_by="type"))) == ["acc", "gyro"]


def test_a_column_repeats_labels_that_leave_gaps():
    segments = "start,stop,label\n0,80,x\n110,180,y\n220,300,z\n"
    dataset = read(write_files("data", {"r.csv": table(zz=STEP), "labels/r.csv": segments}))
    assert dataset.stores["data"].columns == ["a", "b", "c"]


def test_a_units_row_states_the_unit():
    text = table({"time": ROW * 40}).to_csv(index=False).replace("\n", "\nms,g,g,g\n", 1)
    assert one(text).fps["data"]["r"] == 25


def test_a_time_without_a_unit_asks_for_one_and_keeps_its_pause():
    paused = table({"time": ROW * 40 + 6000 * (ROW >= 150)})
    assert "data.time_unit" in one(paused).notes[0]
    for settings in ({"time_unit": "ms"}, {"fps": 25}):
        assert one(paused, **settings).times["data"]["r"].seconds(150) == pytest.approx(12)


def test_every_frame_of_a_jittery_clock_keeps_its_time():
    rng = np.random.default_rng(1)
    times = np.cumsum(rng.uniform(0.03, 0.05, N) + 5 * (rng.random(N) < 0.02)).round(4)
    axis = one(table({"time": times})).times["data"]["r"]
    assert axis.fps == pytest.approx(25, rel=0.03) and len(axis.starts) < 30
    assert np.abs(axis.seconds(ROW) - times).max() < 0.04
    assert (axis.frames(axis.seconds(ROW)) == ROW).all()
    assert (axis.stop_seconds(ROW[1:]) <= axis.seconds(ROW[1:])).all()


def test_windows_keep_the_pause():
    dataset = one(table({"time": ROW / 25 + 60 * (ROW >= 150)}), window=8, hop=4)
    axis = dataset.times["data"]["r"]
    assert axis.seconds([37, 38]).tolist() == pytest.approx([148 / 25, 60 + 152 / 25])


def test_a_run_of_format_1_has_an_even_axis():
    assert run_times({"fps": {"tea": {"r": 15}}}) == {"tea": {"r": TimeAxis(15)}}


def test_shuffled_rows_are_sorted_and_a_clock_that_starts_again_is_refused():
    shuffled = table({"time": ROW / 25}).sample(frac=1, random_state=0)
    np.testing.assert_allclose(arrays(one(shuffled))["r"], SIGNAL, rtol=1e-6)
    twice = table({"time": ROW % 150 / 25}, lap=ROW // 150)
    assert "data.split_by" in one(twice).problems[0]
    assert list(arrays(one(twice, split_by="lap"))) == ["r_0", "r_1"]
    assert arrays(one(twice, time="none"))["r"].shape == (N, 4)


def test_recordings_of_different_rates_are_brought_to_one():
    def wave(rate):
        times = np.arange(12 * rate) / rate
        return pd.DataFrame({"time": times, "a": np.sin(times), "b": np.cos(times)})

    files = {f"r{n}.csv": wave(rate) for n, rate in enumerate([25, 25, 100, 10])}
    files["labels/r2.txt"] = labels(np.arange(1200) // 400)
    dataset = read(write_files("data", files))
    assert set(dataset.fps["data"].values()) == {25}
    for frames in arrays(dataset).values():
        np.testing.assert_allclose(frames, wave(25)[["a", "b"]], atol=0.06)
    assert dataset.truth["data"].recordings["r2"].stops.tolist() == [100, 200, 300]
    assert read("data", fps=10).stores["data"].frames == [120] * 4


NO_FEATURES = {
    "seq": ROW % 256,
    "anything": (ROW + 250) % 256,
    "PacketCounter": ROW * 2,
    "subject": 7,
    "participant_id": "P07",
    "Trial No": 3,
    "activityID": STEP,
    "sleep_stage": STEP,
    "y": STEP,
    "ground_truth_label": STEP,
    "minute": STEP,
    "confidence": np.abs(SIGNAL[:, 0]) / 4,
    "comment": np.where(ROW == 9, "bump", ""),
}
FEATURES = {
    "steps": ROW // 12,
    "step_count": ROW // 12,
    "uv_index": STEP,
    "charge": ROW + 1.0,
    "distance": ROW,
    "T": 20 + ROW / 100,
    "target": SIGNAL[::-1, 0],
    "phase": ROW / 7 % 6.28,
    "reaction time": np.abs(SIGNAL[::-1, 1]),
    "valve": STEP % 2,
    "heart rate": (70 + 5 * SIGNAL[:, 0]).round(),
    "sensor": (70 + 5 * SIGNAL[:, 0]).round(),
    "count": (9 + 2 * SIGNAL[:, 0]).round(),
    "sample": (500 * SIGNAL[:, 0]).round(),
    "score": 10 * SIGNAL[:, 2],
}


@pytest.mark.parametrize("name", NO_FEATURES | FEATURES)
def test_the_role_of_a_column(name):
    dataset = one(table({"time": ROW / 25}).assign(**{name: (NO_FEATURES | FEATURES)[name]}))
    assert dataset.stores["data"].columns == ["a", "b", "c", *[name] * (name in FEATURES)]
    assert (name in dataset.recordings["data"]["r"].left_out) == (name in NO_FEATURES)


@pytest.mark.parametrize(
    ("columns", "chosen"),
    [
        (["c", "A"], ["a", "c"]),
        ("acc*", ["acc x", "acc y"]),
        (["b..acc x"], ["b", "c", "acc x"]),
        ("2-3", ["a", "b"]),
        ("2:4", ["a", "b"]),
        (["-acc*", "-b"], ["a", "c"]),
        (["time", "phase"], ["time", "phase"]),
    ],
)
def test_data_columns_overrides_the_roles(columns, chosen):
    content = table({"who": "ann", "time": ROW / 25}, **{"acc x": 1.5, "acc y": 2.5}, phase=STEP)
    dataset = one(content, columns=columns)
    assert dataset.stores["data"].columns == chosen
    np.testing.assert_allclose(arrays(dataset)["r"], content[chosen], rtol=1e-6)


def test_data_columns_and_data_time_on_the_command_line_and_on_arrays(hvq):
    np.save(write_files("data", {"README": ""}) / "r.npy", np.c_[SIGNAL, ROW / 25])
    dataset = read("data", columns="1-2", time=3)
    np.testing.assert_allclose(arrays(dataset)["r"], SIGNAL[:, 1:], rtol=1e-6)
    assert dataset.fps["data"]["r"] == 25
    assert '"width": 2' in hvq("check", "data", "--json", "-S", "data.columns=1:3").stdout
    assert "no column *_q" in hvq("check", "data", "-S", "data.columns=[*_q]", status=1).stdout


def test_a_row_of_totals_is_no_frame():
    text = table({"time": DATES}).to_csv(index=False) + "Total,1,2,3\n"
    assert "'Total' in the time column" in one(text).problems[0]


def test_a_column_that_may_be_labels_is_mentioned():
    assert "data.columns=-q" in one(table(q=STEP)).notes[0]


def test_a_dash_is_a_gap():
    text = table().astype(str).assign(b=np.where(ROW == 1, "-", SIGNAL[:, 1]))
    assert arrays(one(text))["r"][1, 1] == pytest.approx(SIGNAL[[0, 2], 1].mean())


@pytest.mark.parametrize("form", ["named", "one column each", "array"])
def test_a_column_that_repeats_the_labels_is_left_out(hvq, tmp_path, form):
    files, codes = {}, np.array([7, 2, 5])
    for n, (x, truth) in enumerate(zip(*clear_recordings(3, width=3), strict=True)):
        own = pd.DataFrame(x, columns=["a", "b", "c"]).assign(valve=np.arange(len(x)) // 20 % 2)
        leak = (
            {f"is{k}": 1 * (truth == k) for k in range(3)} if " " in form else {"q": codes[truth]}
        )
        own = own.assign(**leak)
        saved = (lambda path, own=own: np.save(path, own)) if form == "array" else own
        files |= {
            f"r{n}.{'npy' if form == 'array' else 'csv'}": saved,
            f"labels/r{n}": labels(truth),
        }
    dataset = read(write_files("data", files), tmp_path)
    assert dataset.stores["data"].width == 4 and "repeats the labels" in dataset.notes[0]
    hvq("run", "data", "--out", "out", "--no-tracking", "-S", "train.method=equal")
    hvq("predict", "out/models/data", "data", "--out", "new")
    for n in range(3):  # other labels, of the same lengths
        path = tmp_path / f"data/labels/r{n}"
        path.write_text(labels(np.arange(len(path.read_text().split())) // 7 % 3))
    assert read("data", tmp_path).stores["data"].width > 4


def test_one_table_holds_many_recordings_and_their_labels_find_them():
    rows = table(
        {"subject": np.where(STEP < 2, "ann", "bo"), "trial": STEP, "time": ROW % 100 / 25}
    )
    spans = "recording,start,stop,label\n1,0,40,a\n1,40,100,b\n"
    dataset = read(write_files("data", {"all.csv": rows, "labels.csv": spans}))
    np.testing.assert_allclose(arrays(dataset)["all_1"], SIGNAL[100:200], rtol=1e-6)
    assert list(dataset.truth["data"].recordings) == ["all_1"]
    named = table({"video": [f"films/{name}.mp4" for name in np.array([*"xyz"])[STEP]]})
    assert list(arrays(one(named, "all.csv"))) == ["x", "y", "z"]


def test_trials_on_one_running_clock_are_one_recording():
    assert list(arrays(one(table({"time": ROW / 25, "trial": STEP})))) == ["r"]


def test_sensors_that_take_turns_are_put_side_by_side_or_refused():
    turns = {"sensor": np.where(ROW % 2, "gyro", "acc")}
    dataset = one(table({"time": ROW // 2 / 25} | turns))
    np.testing.assert_allclose(arrays(dataset)["r"], SIGNAL.reshape(-1, 6), rtol=1e-6)
    assert "data.split_by=sensor" in one(table({"time": ROW / 25} | turns)).problems[0]
    assert "several rows for one frame" in one(table({"frame": ROW // 2})).problems[0]


def test_segmenter_reads_data_frames_as_the_commands_read_files(tmp_path):
    features, truths = clear_recordings(4, width=4)
    frames = [
        pd.DataFrame(5.4e6 + x / 100, columns=[*"abcd"]).assign(
            time=np.arange(len(x)) / 25, label=y
        )
        for x, y in zip(features, truths, strict=True)
    ]
    segmenter = Segmenter(3, method="kmeans", decoder="viterbi", params={"run.jobs": 1}).fit(frames)
    assert segmenter.model_.columns == [*"abcd"]
    steps = segmenter.labels_[0]
    assert pd.crosstab(steps, truths[0]).max().sum() > 0.95 * len(steps)
    segmenter.save(tmp_path / "model")
    loaded = Segmenter.load(tmp_path / "model")
    assert (loaded.predict(frames[0][["d", "c", "b", "a"]]) == steps).all()
    assert (loaded.predict(frames[0].to_numpy()[:, :4]) == steps).all()
    assert (loaded.predict(frames[0][::-1]) == steps[::-1]).all()
    doubled = frames[0].loc[frames[0].index.repeat(2)].assign(time=np.arange(2 * len(steps)) / 50)
    assert (loaded.predict(doubled) == steps.repeat(2)).all()


def test_python_refuses_a_test_set_of_file_names():
    with pytest.raises(UserError, match=r"data\.test"):
        Segmenter(3, params={"data.test": ["r"]}).fit([table()])
