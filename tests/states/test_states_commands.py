"""`hvq states` on archives and plain sequences, and its DVC pipeline."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from helpers import ROOT, contents, shell

from benchmarks.states_hapt import fitted, transitions, write_clips
from pipeline.states.archives import ARRAYS
from pipeline.states.config import METHODS, StatesConfig
from pipeline.states.synthetic import clip_files, planted_clips
from pipeline.support.files import write_bytes

QUICK = ("-S", "fit.steps=50", "--no-tracking")
HOME = ROOT / "stages" / "states"


@pytest.fixture
def clips():
    for name, content in clip_files(*planted_clips(12)).items():
        write_bytes(Path("clips") / name, content)
    return Path("clips")


def rewrite(path, to=None, **changes):
    arrays = dict(np.load(path)) | changes
    np.savez(to or path, **{name: array for name, array in arrays.items() if array is not None})


def error_of(hvq, *arguments):
    return hvq("states", *arguments, status=1).stderr.splitlines()[-1]


def test_fit_writes_the_tables_logs_a_run_and_is_scored(hvq, clips):
    from mlflow import MlflowClient

    hvq("states", "fit", clips, "--out", "out", "--truth", clips / "labels.csv")
    actions, states = pd.read_csv("out/actions.csv"), pd.read_csv("out/states.csv")
    assert list(actions) == ["clip", "time", "confidence", "fits"]
    assert actions.fits.all()
    assert list(states) == ["clip", "start", "stop", "state"]
    assert list(actions["clip"]) == [f"clip{index:03d}" for index in range(12)]
    for _, rows in states.groupby("clip"):
        assert set(rows.state) == {1, 2}
        assert rows.state.is_monotonic_increasing
        assert (rows.start.values[1:] >= rows.stop.values[:-1]).all()

    scores = json.loads(hvq("states", "evaluate", clips / "labels.csv", "out", "--json").stdout)
    assert min(scores["action_precision"], scores["state_precision"]) > 0.85
    client = MlflowClient(f"sqlite:///{Path('mlflow.db').resolve()}")
    (run,) = client.search_runs([client.get_experiment_by_name("hvq-states").experiment_id])
    assert scores.items() <= run.data.metrics.items()
    assert run.data.params["fit.beta"] == "2.5" and "extract.size" not in run.data.params
    assert len(client.get_metric_history(run.info.run_id, "gap")) == 600
    assert {"model", "report.html"} <= {a.path for a in client.list_artifacts(run.info.run_id)}


@pytest.mark.parametrize("method", METHODS)
def test_labels_steer_nothing_and_predict_repeats_the_fit(hvq, clips, method):
    fit = "states", "fit", clips, "-S", f"fit.method={method}", *QUICK
    hvq(*fit, "--out", "a")
    hvq(*fit, "--out", "b", "--truth", clips / "labels.csv")
    assert contents(Path("a/model")) == contents(Path("b/model"))
    hvq("states", "predict", "a/model", clips / "clip003.npz", "--out", "c", "--no-tracking")
    for name in ("actions.csv", "states.csv"):
        # The fit judges a clip by the others, and predict by all, so the confidence differs.
        fit, again = (pd.read_csv(Path(out, name)).filter(regex="^(?!conf|fits)") for out in "ac")
        assert again.values.tolist() == fit.query("clip == 'clip003'").values.tolist()


def test_infeasible_clips_are_named_and_the_others_go_on(hvq, clips, open_page):
    odd = "=<img src=x onerror=alert(1)>"
    source = clips / "clip000.npz"
    rewrite(source, clips / f"{odd}.npz")
    rewrite(source, clips / "<b>none.npz", tracklet_features=[], tracklet_spans=[])
    rewrite(source, tracklet_spans=np.tile([1.0, 2.0], (30, 1)))
    done = hvq("states", "fit", clips, "--out", "out", "--truth", clips / "labels.csv", *QUICK)
    assert "skipped clip000: the two states need" in done.stderr
    assert list(pd.read_csv("out/skipped.csv")["clip"]) == ["<b>none", "clip000"]
    assert pd.read_csv("out/actions.csv")["clip"][0] == f"'{odd}"
    assert json.loads(Path("out/scores.json").read_text())["action_precision"] <= 11 / 12

    page = open_page("out/report.html")
    assert "<b>none: the two states" in page.inner_text("#skipped")
    assert page.inner_text("h1").endswith("in clips (synthetic)")
    assert page.locator("#legend .named").all_text_contents() == ["before", "action", "after"]
    assert page.locator("#timeline .name a").first.text_content() == odd
    page.fill("#search", "clip005")
    assert page.inner_text("#page") == "1–1 of 1"


def test_the_page_shows_the_times_of_the_tables(hvq, clips, open_page):
    for path in clips.glob("*.npz"):
        rewrite(path, **{k: v + 100 for k, v in np.load(path).items() if "features" not in k})
    hvq("states", "fit", clips, "--out", "out", *QUICK)
    time = pd.read_csv("out/actions.csv").time[0]
    page = open_page("out/report.html")
    assert time > 100
    assert page.locator("#actions td").all_text_contents()[:2] == ["clip000", f"{time:g}"]
    page.click("#actions a")
    action = page.locator("#details tbody tr", has_text="action").locator("td").all_text_contents()
    assert [float(cell) for cell in action[1:3]] == pytest.approx([time - 0.2, time + 0.2])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"action_times": None}, "has no numeric array action_times"),
        ({"action_times": np.full(40, None)}, "has no numeric array action_times"),
        ({"action_times": np.arange(39)}, "give a row of features for each time"),
        ({"action_features": np.full((40, 24), np.nan)}, "action_features holds NaN"),
        ({"tracklet_features": np.zeros((30, 5))}, "where clip000 has (24, 32)"),
        ({"tracklet_spans": np.zeros((2, 30))}, "give a start and a stop a row"),
        ({"tracklet_spans": np.ones((30, 2))}, "row 0 of tracklet_spans does not stop after"),
        (dict.fromkeys(ARRAYS) | {"x": np.ones((9, 4))}, "give clips of one kind"),
    ],
)
def test_a_bad_archive_is_named(hvq, clips, changes, message):
    rewrite(clips / "clip004.npz", **changes)
    error = error_of(hvq, "fit", clips, "--out", "out", *QUICK)
    assert message in error
    assert "clip004.npz" in error


@pytest.mark.parametrize(("rows", "width"), [(10**6, 1), (1000, 10**6)])
def test_a_huge_archive_is_refused_by_its_header(hvq, clips, rows, width):
    with zipfile.ZipFile(clips / "huge.npz", "w") as archive:
        for name, columns in zip(ARRAYS, (width, 1, width, 2), strict=True):
            header, file = {"descr": "<f8", "fortran_order": False}, io.BytesIO()
            np.lib.format.write_array_header_1_0(file, header | {"shape": (rows, columns)})
            archive.writestr(f"{name}.npy", file.getvalue())
    assert "past the limit" in error_of(hvq, "fit", clips, "--out", "out", *QUICK)


def test_nothing_of_the_users_is_lost(hvq, clips):
    hvq("states", "fit", clips, "--out", "out", *QUICK)
    predict = "predict", "out", clips, "--no-tracking", "--out"
    assert "holds the results of a fit" in error_of(hvq, *predict, "out")
    assert "fit.beta is fixed by training" in error_of(hvq, *predict, "new", "-S", "fit.beta=0")
    assert "is the input folder itself" in error_of(hvq, "fit", clips, "--out", clips, *QUICK)
    Path("out/actions.csv").write_text("corrected")
    before = contents(Path("out"))
    assert "would be lost" in error_of(hvq, "fit", clips, "--out", "out", *QUICK)
    assert contents(Path("out")) == before


@pytest.fixture
def results():
    write_bytes(Path("r/actions.csv"), b"clip,time\na,4.0\nb,6.0\n")
    write_bytes(
        Path("r/states.csv"),
        b"clip,start,stop,state\na,0,1,1\na,1,3,1\na,3.5,4.5,1\na,0,1,2\na,8,9,2\nb,0,1,1\n",
    )
    return "r"


TRUTH = (
    "clip,start,stop,label\na,0,2,before\na,2,4,before\na,4,5.5,action\na,5.5,9,after\n"
    "b,0,5,before\nb,5,6,action\nc,1,2,action\n"
)


@pytest.mark.parametrize(
    "saved",
    [
        TRUTH.encode(),
        ("Trial 7\r\n\r\n" + TRUTH.replace(",", ";").replace(".", ",").upper()).encode("utf-16"),
        TRUTH.replace("\na,", "\nclips/a.npz,").replace("before", "state 1").encode(),
    ],
)
def test_precision_by_hand(hvq, results, saved):
    Path("truth.csv").write_bytes(saved)
    done = hvq("states", "evaluate", "truth.csv", results, "--json")
    state = ((2 / 3 + 1 / 2) / 2 + (1 + 0) / 2) / 2
    expected = {"action_precision": 1 / 3, "state_precision": state, "scored_clips": 3}
    assert json.loads(done.stdout) == pytest.approx(expected)
    assert "without a result score 0: c" in done.stderr.lower()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("clip,start,label\na,1,action", "has no column named stop"),
        ("clip,start,stop,label\na,1,2,pour", "line 2 has the label 'pour'"),
        ("clip,start,stop,label\na,0:01,2,action", "line 2 has '0:01' as start"),
        ("clip,start,stop,label\na,3,2,action", "line 2 stops at 2"),
        ("clip,start,stop,label\nz,1,2,action", "labels none of the clips"),
    ],
)
def test_bad_truth_is_named(hvq, results, text, message):
    Path("truth.csv").write_text(text)
    assert f"truth.csv: {message}" in error_of(hvq, "evaluate", "truth.csv", results)


@pytest.fixture
def sequences():
    """Ten frames a second, with a burst in two columns as two others change level."""
    rng, tables = np.random.default_rng(0), {}
    for start in range(20, 60, 4):
        frames = rng.normal(0, 0.2, (rng.integers(80, 100), 5))
        frames[start : start + 8, :2] += 3
        frames[start + 4 :, 2:4] += 2
        tables[str(start)] = pd.DataFrame(frames.round(3), columns=list("abcde"))
    Path("s").mkdir()
    return tables


def delays(out, unit=1):
    actions = pd.read_csv(f"{out}/actions.csv")
    return actions.time / unit - actions["clip"] / 10


def test_sequences_take_their_rate_and_column_order_from_their_headers(hvq, sequences):
    for name, table in sequences.items():
        table.set_index(table.index / 10).to_csv(f"s/{name}.csv", index_label="seconds")
    hvq("states", "fit", "s", "--out", "out", *QUICK)
    assert delays("out").between(0, 0.8).all()
    sequences["40"][list("edcba")].to_csv("40.csv", index=False)
    predict = "predict", "out", "40.csv", "--out", "new", "--no-tracking"
    assert "set data.fps" in error_of(hvq, *predict)
    hvq("states", *predict, "-S", "data.fps=10")
    assert delays("new").tolist() == [delays("out")[5]]


def test_sequences_without_a_rate_count_frames(hvq, sequences):
    for name, table in sequences.items():
        np.save(f"s/{name}.npy", table.to_numpy().T)
    assert "times are frame numbers" in hvq("states", "fit", "s", "--out", "out", *QUICK).stderr
    assert delays("out", unit=10).between(0, 0.8).all()


@pytest.mark.parametrize("fps", [0.02, 1, 500])
def test_the_result_does_not_depend_on_the_pace(hvq, sequences, fps):
    for name, table in sequences.items():
        np.save(f"s/{name}.npy", table.to_numpy())
    for out, rate in (("usual", 10), ("other", fps)):
        hvq("states", "fit", "s", "--out", out, "-S", f"data.fps={rate}", *QUICK)
    assert delays("other", 10 / fps).tolist() == pytest.approx(delays("usual").tolist(), abs=1e-3)


def test_it_says_when_nothing_changes_and_when_a_clip_does_not_fit(hvq, sequences, open_page):
    for folder in ("same", "new"):
        Path(folder).mkdir()
    for name, table in sequences.items():
        np.save(f"s/{name}.npy", table.to_numpy())
        np.save(f"same/{name}.npy", table[list("abe")].to_numpy())
    assert "hardly differ" in hvq("states", "fit", "same", "--out", "none", *QUICK).stderr
    assert "hardly differ" in open_page("none/report.html").inner_text(".warning")
    assert "hardly differ" not in hvq("states", "fit", "s", "--out", "out", *QUICK).stderr

    usual = sequences["40"].to_numpy()
    for name, frames in {"usual": usual, "undone": usual[::-1], "far": usual * 3}.items():
        np.save(f"new/{name}.npy", frames)
    done = hvq("states", "predict", "out", "new", "--out", "found", "--no-tracking")
    assert "something else: far, undone" in done.stderr and "2 do not fit" in done.stdout
    assert pd.read_csv("found/actions.csv").confidence.tolist() == pytest.approx([0, 0, 1], abs=0.1)


def test_labels_in_another_unit_are_caught(hvq, sequences):
    rows = []
    for name, table in sequences.items():
        np.save(f"s/{name}.npy", table.to_numpy())
        at = int(name)
        rows += [
            (name, 0, at, "before"),
            (name, at, at + 8, "action"),
            (name, at + 8, 100, "after"),
        ]
    frames = pd.DataFrame(rows, columns=["clip", "start", "stop", "label"])
    frames.to_csv("frames.csv", index=False)
    frames.assign(start=frames.start / 10, stop=frames.stop / 10).to_csv("seconds.csv", index=False)
    fit = "fit", "s", *QUICK, "--out"
    assert "fit with data.fps" in error_of(hvq, *fit, "a", "--truth", "seconds.csv")
    hvq("states", *fit, "a")
    assert "the results count frames" in error_of(hvq, "evaluate", "seconds.csv", "a")
    hvq("states", *fit, "b", "-S", "data.fps=10")
    assert "the results count seconds" in error_of(hvq, "evaluate", "frames.csv", "b")
    wrong_rate = hvq("states", "evaluate", "frames.csv", "b", "--fps", 2)
    assert "check that both count" in wrong_rate.stderr
    for arguments in (["frames.csv", "a"], ["seconds.csv", "b"], ["frames.csv", "b", "--fps", 10]):
        done = hvq("states", "evaluate", *arguments, "--json")
        assert not done.stderr and json.loads(done.stdout)["action_precision"] == 1


def test_hapt_transitions(shared, tmp_path):
    rng, scores = np.random.default_rng(0), {"joint": [], "constraints": []}
    for name, occurrences in transitions(shared / "hapt", tmp_path).items():
        folder = write_clips(tmp_path / name, occurrences, rng)
        for method, rows in scores.items():
            each = fitted(folder, tmp_path / "out", method, 0)
            rows.append((each["action_precision"], each["state_precision"]))
    joint, constraints = (np.mean(rows, axis=0) for rows in scores.values())
    assert len(scores["joint"]) == 6
    assert (joint >= 0.8).all()
    assert (joint > constraints + 0.1).all()


def test_the_pipelines_parameters_are_the_defaults():
    assert StatesConfig.load(HOME / "params.yaml") == StatesConfig()
    written = pd.json_normalize(yaml.safe_load((HOME / "params.yaml").read_text()))
    assert set(written) == set(StatesConfig().flat())


def test_the_pipeline_runs_apart_from_the_main_one(checkout):
    home = checkout / "stages" / "states"
    assert "states" not in shell("dvc", "stage", "list", "--all", cwd=checkout)
    (home / "metrics.json").unlink()
    shell("dvc", "repro", cwd=home)
    metrics = json.loads((home / "metrics.json").read_text())
    assert metrics["data"] == "synthetic"
    assert min(metrics["action_precision"], metrics["state_precision"]) > 0.9
    assert (home / "output" / "results" / "report.html").exists()
    assert (checkout / "mlflow.db").exists()
