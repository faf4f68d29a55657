"""`hvq run`, `predict` and the Python interface, on small synthetic recordings."""

import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, clear_recordings, contents, shell, write_data

from pipeline import Segmenter, UserError
from pipeline.config import DECODERS, METHODS
from pipeline.segmentation.evaluation.metrics import KEYS
from pipeline.support.output import OutputFolder


@pytest.fixture
def run(hvq):
    def run(data, *settings, out="out", status=0):
        options = [word for setting in ("run.jobs=1", *settings) for word in ("--set", setting)]
        return hvq("run", data, "--out", out, "--no-tracking", *options, status=status)

    return run


def scores(out="out"):
    return json.loads(Path(out, "scores.json").read_text())


@pytest.mark.parametrize("method", METHODS)
def test_any_method_works_with_any_decoder_on_awkward_recordings(method):
    features, _ = clear_recordings(count=4)
    for x in features:
        x[:, 0] = 7  # a constant column
        x[:3] = 0  # all-zero first frames
    features += [features[0][40:42], features[1][:1], np.zeros((30, 8))]
    segmenter = Segmenter(3, method=method, epochs=2).fit(features)
    for decoder in DECODERS:
        for x in features:
            decoded = segmenter.set_params(decoder=decoder).segment(x)
            assert decoded.steps.frames == decoded.codes.frames == len(x)
            assert (decoded.steps.lengths > 0).all() and set(decoded.steps.values) <= {0, 1, 2}
            assert ((decoded.confidence >= 0) & (decoded.confidence <= 1)).all()


@pytest.mark.parametrize(
    ("method", "decoder"),
    [("hvq", "fifa"), ("kmeans", "fifa"), ("asot", "asot"), ("cte", "viterbi")],
)
def test_clear_steps_are_found_and_predict_repeats_them(run, hvq, tmp_path, method, decoder):
    data = write_data(tmp_path / "data")
    run(data, f"train.method={method}", f"decode.method={decoder}")
    assert scores()["mof"] > 90
    model = contents(tmp_path / "out/models")
    hvq("predict", "out/models/data", *sorted(data.glob("*.npy"), reverse=True), "--out", "new")
    for name, content in contents(tmp_path / "out/segments/data").items():
        assert (tmp_path / "new" / name).read_bytes() == content
    assert contents(tmp_path / "out/models") == model


@pytest.mark.parametrize("method", ["hvq", "hvq-paper"])
def test_segments_depend_on_neither_file_order_nor_labels_nor_workers(
    run, tmp_path, monkeypatch, method
):
    data = write_data(tmp_path / "data")
    settings = f"train.method={method}", "train.epochs=2", "run.seeds=2"
    run(data, *settings)
    shutil.rmtree(data / "labels")
    listing = Path.iterdir
    monkeypatch.setattr(Path, "iterdir", lambda path: reversed(list(listing(path))))
    again = run(data, *settings, "data.steps=3", "run.jobs=2", out="again")
    assert "need no labels" in again.stdout
    assert contents(tmp_path / "again/segments") == contents(tmp_path / "out/segments")
    assert (tmp_path / "again/report.html").exists() and not (
        tmp_path / "again/scores.json"
    ).exists()


def test_several_seeds_give_their_mean_and_spread(run, tmp_path):
    data, settings = (
        write_data(tmp_path / "data"),
        ("train.method=hvq-paper", "train.epochs=1", "decode.method=argmax"),
    )
    for seed in (0, 1):
        run(data, *settings, f"seed={seed}", out=f"seed{seed}")
    run(data, *settings, "run.seeds=2")
    singles = [scores(f"seed{seed}")["mof"] for seed in (0, 1)]
    assert singles[0] != singles[1]
    assert (scores()["mof"], scores()["spread"]["mof"]) == pytest.approx(
        (np.mean(singles), np.std(singles, ddof=1)), abs=0.001
    )
    assert contents(tmp_path / "out/segments") == contents(tmp_path / "seed0/segments")


@pytest.mark.parametrize("method", ["hvq", "hvq-paper"])
def test_score_curves_end_at_the_final_scores(run, tmp_path, method):
    run(
        write_data(tmp_path / "data"),
        f"train.method={method}",
        "train.epochs=3",
        "train.curves=true",
    )
    curves = pd.read_csv("out/epochs.csv")
    assert curves.epoch.tolist() == [1, 2, 3]
    assert curves.iloc[-1][list(KEYS)].tolist() == [scores()[key] for key in KEYS]


@pytest.mark.parametrize("codebooks", ["[K]", "[9,6,3]"])
def test_the_codes_of_every_level_are_written(run, tmp_path, codebooks):
    run(write_data(tmp_path / "data"), f"vq.codebooks={codebooks}")
    codes = pd.concat(map(pd.read_csv, Path("out/codes/data").iterdir()))
    levels = list(codes.columns[2:])
    assert len(levels) == codebooks.count(",") + 1
    assert len(codes[levels].drop_duplicates()) == codes.level_1.nunique()  # one parent each


def test_only_the_changed_or_damaged_activity_is_trained_again(run, hvq, tmp_path):
    for seed, activity in enumerate("abc"):
        write_data(tmp_path / "data" / activity, seed=seed)
    run("data")
    first = contents(tmp_path / "out/segments")
    assert "3 of 3 models come from the cache" in run("data", "fifa.sharpness=33").stderr
    damaged = next((tmp_path / "out/.hvq/cache").rglob("scores.safetensors"))
    damaged.write_bytes(damaged.read_bytes()[:-50])
    assert "2 of 3" in run("data").stderr
    assert contents(tmp_path / "out/segments") == first
    np.save("data/b/r0.npy", np.load("data/b/r0.npy") + 1)
    assert "2 of 3" in run("data").stderr
    assert (
        "cache"
        not in hvq(
            "run", "data", "--out", "out", "--no-tracking", "--retrain", "-S", "run.jobs=1"
        ).stderr
    )


def test_a_run_removes_its_own_stale_files_and_nobody_elses(run, tmp_path):
    data = write_data(tmp_path / "data")
    out = data / "results"  # inside the data folder, where it must not be taken for an activity
    (out / "segments/data").mkdir(parents=True)
    for name in ("notes.md", "segments/data/mine.csv"):
        (out / name).write_text("mine")
    run(data, "train.method=equal", out=out)
    (data / "r5.npy").unlink()
    shutil.rmtree(data / "labels")
    run(data, "train.method=equal", "data.steps=3", out=out)
    assert not (out / "segments/data/r5.csv").exists() and not (out / "scores.json").exists()
    assert (out / "notes.md").read_text() == (out / "segments/data/mine.csv").read_text() == "mine"
    assert [path.name for path in (out / "segments").iterdir()] == ["data"]


@pytest.mark.parametrize("name", ["report.html", "segments/data/r0.csv"])
def test_a_file_of_the_users_is_never_overwritten(run, tmp_path, name):
    data = write_data(tmp_path / "data")
    (tmp_path / "out/segments/data").mkdir(parents=True)
    (tmp_path / "out" / name).write_text("mine")
    assert name in run(data, "train.method=equal", status=1).stderr
    assert (tmp_path / "out" / name).read_text() == "mine"


def test_a_failed_run_leaves_the_last_results_whole(run, tmp_path):
    data = write_data(tmp_path / "data")
    run(data, "train.method=equal")
    before = contents(tmp_path / "out/segments"), scores()
    (data / "r2.npy").write_bytes(b"junk")
    assert "r2.npy" in run(data, status=1).stderr
    assert (contents(tmp_path / "out/segments"), scores()) == before


def test_two_commands_do_not_share_an_output_folder(run, tmp_path):
    with OutputFolder(tmp_path / "out").locked():
        assert "another command" in run(write_data(tmp_path / "data"), status=1).stderr


def test_a_full_disk_gives_one_line_and_the_next_run_is_right(run, tmp_path):
    resource = pytest.importorskip("resource")
    data = write_data(tmp_path / "data")
    run(data, "train.method=equal", out="expected")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    for size in (1000, 100_000):  # the features do not fit; only the report does not
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
        try:
            *notes, line = run(data, "train.method=equal", status=1).stderr.splitlines()
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert "too large" in line and "out" in line and "Traceback" not in "".join(notes)
    run(data, "train.method=equal")
    assert scores() == scores("expected")


def test_a_run_needs_only_the_numeric_libraries(tmp_path):
    absent = [
        "mlflow",
        "dvc",
        "h5py",
        "openpyxl",
        "gdown",
        "distributed",
        "webvtt",
        "av",
        "cv2",
        "transformers",
    ]
    program = f"import sys; sys.modules.update(dict.fromkeys({absent}))\n"
    program += "from pipeline.cli import main; main()"
    output = shell(
        sys.executable,
        "-c",
        program,
        "run",
        write_data(tmp_path / "data"),
        "--out",
        "out",
        "--no-tracking",
        PYTHONPATH=os.fspath(ROOT),
    )
    assert "Report:" in output and (tmp_path / "out/scores.json").exists()


def test_the_demo_is_called_synthetic(run):
    assert "synthetic" in run("demo", "train.method=equal").stdout
    assert (
        "synthetic" in scores()["data"]
        and "synthetic" in Path("out/report.html").read_text()[:3000]
    )


def test_real_breakfast_files(run, shared):
    run(shared / "breakfast-coffee")
    assert pd.read_csv("out/segments/coffee/P03_cam01_P03_coffee.csv").stop.iloc[-1] == 917
    assert scores()["scored_recordings"] == 5


def test_predict_reads_other_forms_and_refuses_other_widths(run, hvq, tmp_path):
    data = write_data(tmp_path / "data")
    run(data)
    x = np.load(data / "r0.npy")
    np.save("turned.npy", x.T)
    pd.DataFrame(x, index=np.arange(len(x)) / 25).to_csv("timed.csv", header=False)
    hvq("predict", "out/models/data", "turned.npy", "timed.csv", "--out", "new")
    expected = Path("out/segments/data/r0.csv").read_text()
    assert Path("new/turned.csv").read_text() == Path("new/timed.csv").read_text() == expected
    np.save("narrow.npy", x[:, :5])
    assert (
        "narrow.npy: has 5 features a frame where the model takes 8"
        in hvq("predict", "out/models/data", "narrow.npy", "--out", "new", status=1).stderr
    )
    assert "out/models/data" in hvq("predict", "out", "turned.npy", "--out", "new", status=1).stderr
    assert (
        "would be lost"
        in hvq("predict", "out/models/data", "timed.csv", "--out", ".", status=1).stderr
    )


def test_a_model_remembers_its_windows(run, hvq, tmp_path):
    data = write_data(tmp_path / "data")
    run(data, "data.window=8", "data.hop=2")
    hvq("predict", "out/models/data", data / "r0.npy", "--out", "new")
    assert Path("new/r0.csv").read_text() == Path("out/segments/data/r0.csv").read_text()


def test_the_python_interface_agrees_with_the_command(run, tmp_path):
    from sklearn.base import clone

    run(write_data(tmp_path / "data"))
    features, _ = clear_recordings()
    segmenter = clone(Segmenter(steps=3)).fit(features)
    segmenter.save(tmp_path / "model")
    table = pd.read_csv("out/segments/data/r1.csv")
    expected = np.repeat(table.step, table.stop - table.start).tolist()
    assert segmenter.labels_[1].tolist() == segmenter.predict(features)[1].tolist() == expected
    for folder in ("model", "out/models/data"):
        assert Segmenter.load(folder).predict(features[1]).tolist() == expected


def test_the_python_interface_explains_mistakes():
    with pytest.raises(UserError, match="call fit"):
        Segmenter().predict(np.zeros((9, 2)))
    with pytest.raises(UserError, match="recording 1: has 3 features"):
        Segmenter(2).fit([np.ones((9, 2)), np.ones((9, 3))])


def test_what_is_left_out_or_at_odds_is_mentioned(run, tmp_path):
    data = write_data(tmp_path / "data" / "tea")
    notes = run(data.parent, "vq.codebooks=[4,2]", "train.method=equal", out=data.parent / "out")
    assert "tea has 3 labels, and vq.codebooks asks for 2 steps" in notes.stderr
    assert "not read: out" in notes.stderr


def test_predict_takes_a_data_folder_and_passes_over_what_is_no_recording(hvq, tmp_path):
    data = write_data(tmp_path / "data" / "features", count=2).parent
    (data / "features" / "README.txt").write_text("Two recordings.")
    hvq("predict", ROOT / "tests/stored/kmeans", data, "--out", "new")
    assert sorted(path.name for path in (tmp_path / "new").glob("[rR][0-9E]*")) == [
        "r0.csv",
        "r1.csv",
    ]
