"""Nothing in a data folder vanishes, and nothing in the results goes stale."""

import os
from pathlib import Path

import numpy as np
import pytest
from helpers import write_data
from reading import arrays, read, write_files

from pipeline.config import Config
from pipeline.data import activity_reader
from pipeline.data.features import table
from pipeline.support.resources import Run
from pipeline.workflow import download
from pipeline.workflow.workspace import Workspace

QUICK = "--no-tracking", "-S", "train.method=equal"
ROWS = "".join(f"{np.sin(n):.3f},{np.cos(n):.3f}\n" for n in range(60))
LABELS = "a\n" * 30 + "b\n" * 30


def test_recordings_and_activities_with_our_own_words_for_names():
    files = {f"splits/{name}.csv": ROWS for name in ("names", "mapping", "readme")}
    files |= {"mapping/r.csv": ROWS, "labels/mapping.txt": LABELS, "labels/names": LABELS}
    dataset = read(write_files("data", files))
    assert not dataset.problems and list(dataset.truth["splits"].recordings) == ["mapping", "names"]
    found = {activity: store.recordings for activity, store in dataset.stores.items()}
    assert found == {"mapping": ["r"], "splits": ["mapping", "names", "readme"]}


def test_activities_read_side_by_side_are_read_the_same(tmp_path, monkeypatch):
    files = {f"{name}/r{n}.csv": ROWS * (1 + n) for name in "abcde" for n in range(2)}
    root = write_files(tmp_path / "data", files | {"c/bad.npy": b"no array"})
    monkeypatch.setattr(Run, "workers", 2)
    in_turn = read(root)
    monkeypatch.setattr(activity_reader, "PARALLEL_BYTES", 0)
    monkeypatch.setattr(activity_reader, "read_activity", None)  # so only a worker can read
    at_once = read(root)
    assert "bad.npy" in at_once.problems[0] and at_once.problems == in_turn.problems
    digests = [[(a, s.digest) for a, s in each.stores.items()] for each in (in_turn, at_once)]
    assert len(digests[0]) == 5 and digests[0] == digests[1]


@pytest.mark.parametrize("name", ["gone.npy", "gone.csv"])
def test_a_link_that_leads_nowhere_is_one_problem(name):
    root = write_files("data", {"r0.csv": ROWS, name: lambda path: path.symlink_to("nowhere")})
    (problem,) = read(root).problems
    assert f"{name} does not exist" in problem


def test_tables_about_the_recordings_are_no_recordings():
    files = {"r0.csv": ROWS, "r1.csv": ROWS, "splits/test.split1.bundle": "r0.txt\n"}
    files |= {"who.csv": "Recording;Group;Age\nr0;a;31\nr1;b;40\n", "held out.txt": "r1\n"}
    dataset = read(write_files("data", files | {"names.csv": "step,name\n0,pour\n"}))
    assert list(arrays(dataset)) == ["r0", "r1"]
    assert dataset.notes == ["not read: held out.txt, names.csv, who.csv"]


@pytest.mark.parametrize(
    "place",
    [
        "features/labels/café.txt",
        "features/tea/Annotations/café.txt",
        "labels/coder 1/tea/café.txt",
        "features/tea/café_labels.txt",
        "groundTruth/cafe\u0301.txt",
        "labels/Café-phase.txt",
        "labels/café.mp4.txt",
    ],
)
def test_labels_find_their_recording(place):
    dataset = read(write_files("data", {"features/tea/café.csv": ROWS, place: LABELS}))
    assert dataset.label_counts == {"tea": 2} and not dataset.problems + dataset.notes


def test_labels_may_lie_outside_the_data():
    write_files(".", {"data/r.csv": ROWS, "coded/r.txt": LABELS, "coded/mapping.txt": "0 a\n0 b"})
    assert read("data", labels="coded").label_counts == {"data": 1}


def test_a_misspelt_activity_in_data_steps_is_an_error(hvq):
    write_data(Path("data/tea"))
    message = hvq(
        "run", "data", "--out", "out", *QUICK, "-S", "data.steps={tee:3}", status=1
    ).stderr
    assert "tee" in message and "use tea" in message


def test_check_counts_the_steps_of_exported_examples(hvq):
    write_data(Path("data"), labels=False, count=3)
    hvq("run", "data", "--out", "out", *QUICK, "-S", "data.steps=4")
    hvq("export", "out", "--format", "mstcn", "--out", "data/labels")
    Path("data/labels/data/r2.txt").unlink()
    shown = hvq("check", "data", "-S", "train.examples=all").stdout
    assert shown.splitlines()[4].split()[-2:] == ["2", "4"] and "not read" not in shown


def test_renamed_links_keep_no_old_names(tmp_path):
    store = write_data(tmp_path / "store", labels=False, count=2)
    (tmp_path / "data").mkdir()
    for n in range(2):
        (tmp_path / f"data/a{n}.npy").symlink_to(store / f"r{n}.npy")
    read("data", tmp_path)
    (tmp_path / "data/a1.npy").rename("data/b.npy")
    assert read("data", tmp_path).stores["data"].recordings == ["a0", "b"]


def test_a_deleted_recording_leaves_a_repeated_export(hvq):
    write_data(Path("data"), labels=False, count=3)
    for _ in range(2):
        hvq("run", "data", "--out", "out", *QUICK, "-S", "data.steps=3")
        hvq("export", "out", "--format", "mstcn")
        Path("data/r1.npy").unlink(missing_ok=True)
    assert sorted(path.name for path in Path("out/export").rglob("*.txt")) == ["r0.txt", "r2.txt"]


def test_a_mistyped_rerun_leaves_the_results_usable(hvq):
    write_data(Path("data"), count=3)
    hvq("run", "data", "--out", "out", *QUICK)
    hvq("run", "data", "--out", "out", *QUICK, "-S", "data.steps=900", status=1)
    Path("names.txt").write_text("0 pour\n")
    hvq("name", "out", "names.txt")
    assert "pour" in Path("out/names.csv").read_text()
    hvq("plot", "out", "--out", "bars.svg")


@pytest.mark.parametrize("folder", ["data/tea", "data"])
def test_predictions_inside_the_data_folder_hide_nothing(hvq, folder):
    write_data(Path(folder), count=3)
    hvq("run", "data", "--out", "data/results", *QUICK)
    hvq("predict", f"data/results/models/{Path(folder).name}", folder, "--out", folder)
    assert list(arrays(read("data"))) == ["r0", "r1", "r2"]


def test_a_name_that_is_not_utf_8_is_read_as_latin_1(hvq):
    write_data(Path("data"), count=2)
    for old, new in {"r0.npy": b"caf\xe9.npy", "labels/r0.txt": b"labels/caf\xe9.txt"}.items():
        Path("data", old).rename(Path("data", os.fsdecode(new)))
    assert "2 labelled" in hvq("run", "data", "--out", "out", *QUICK).stdout
    hvq("export", "out", "--format", "csv", "--out", "table")
    assert "café" in Path("table/segments.csv").read_text()
    hvq("plot", "out", "--out", "bars.svg")


def test_the_download_stage_sees_the_users_files_change(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write_files(".", {"x/r.csv": ROWS, "coded/r": LABELS, "net/model.safetensors": "1"})
    paths = {"data.root": "~/x", "data.labels": "~/coded", "extract.weights": "~/net"}
    workspace, seen = Workspace(*[tmp_path / "output"] * 3), []
    for changed in ("elsewhere", "elsewhere", "x/r.csv", "coded/r", "net/model.safetensors"):
        write_files(".", {changed: "new"})
        download.STAGE.run(Config().updated(paths), workspace, None)
        seen.append((workspace / "source/source.json").read_text())
    assert seen[0] == seen[1] and len(set(seen)) == 4


def test_text_past_a_limit_is_refused(monkeypatch):
    write_files("data", {"r.csv": ROWS, "labels/r": LABELS})
    with Path("data/mapping.txt").open("w") as file:
        file.truncate(2**25)
    assert "mapping.txt: is larger than the limit" in read("data").problems[0]
    monkeypatch.setattr(table, "MAX_FRAMES", 50)
    assert "r.csv: has shape (60, 2), past the limit" in "".join(read("data").problems)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 1\ndata:\n  fps: 5\n    hop: 3\n", "line 4"),
        (
            "a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
            "aliases",
        ),
        ("data: &loop {steps: *loop}\n", "aliases"),
    ],
)
def test_a_bad_parameter_file_is_refused_with_the_cause(hvq, text, message):
    Path("p.yaml").write_text(text)
    assert message in hvq("check", "demo", "--params", "p.yaml", status=1).stderr
