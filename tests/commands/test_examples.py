"""Learning from labels, the correction loop, and the names of steps."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pympi
import pytest
from helpers import clear_recordings, write_data
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from pipeline import Segmenter, UserError
from pipeline.data.labels.labelled import Labelled
from pipeline.segmentation.examples import UNKNOWN
from pipeline.segments import Segments
from pipeline.workflow.naming import names_from_labels
from pipeline.workflow.split import Split, examples_from

QUICK = "hvq.encoder=false"


@pytest.fixture
def run(hvq):
    def run_on_data(*settings, status=0):
        options = [f"-S{setting}" for setting in ("run.jobs=1", *settings)]
        return hvq("run", "data", "--out", "out", "--no-tracking", *options, status=status)

    return run_on_data


def scores():
    return json.loads(Path("out/scores.json").read_text())


def names():
    return pd.read_csv("out/names.csv").name.tolist()


def relabel(recording, old, new):
    path = Path(f"data/labels/{recording}.txt")
    path.write_text(path.read_text().replace(old, new))


def test_examples_teach_and_are_not_scored_and_other_labels_do_not_leak(hvq, run):
    write_data(Path("data"))
    for index in range(6):  # so that the steps' order is not the names'
        relabel(f"r{index}", "s0", "wash")
    assert "2 of 6 recordings" in run("train.examples=[r1,r4]", QUICK).stdout
    assert names() == ["s1", "s2", "wash"]
    assert scores()["mof"] > 95 and "no matching" in scores()["protocol"]
    assert set(pd.read_csv("out/recording_scores.csv").recording) == {"r0", "r2", "r3", "r5"}
    assert "on 4 of the 6" in hvq("evaluate", "data", "out").stdout

    for recording in ("r0", "r2", "r3", "r5"):
        relabel(recording, "wash", "another")
    assert "from the cache" in run("train.examples=[r1,r4]", QUICK).stderr
    assert names() == ["s1", "s2", "wash"]
    assert scores()["mof"] < 80  # which a matching would have mended

    relabel("r1", "s1\ns2", "s2\ns2")
    assert "from the cache" not in run("train.examples=[r1,r4]", QUICK).stderr


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (["train.examples=2", "train.method=kmeans"], "kmeans cannot learn"),
        (["train.examples=7"], "only 6"),
        (["train.examples=[r1,r9]"], "no recording r9"),
        (["train.examples=r1", "data.test=[r1]"], "data.test"),
        (["train.examples=all", "vq.codebooks=[4,2]"], "3 labels"),
    ],
)
def test_examples_that_cannot_be_used_are_refused(run, settings, words):
    write_data(Path("data"))
    assert words in run(*settings, status=1).stderr


@pytest.mark.parametrize(("unmarked", "gap"), [("unknown", UNKNOWN), ("background", -1)])
def test_only_marked_background_is_background_by_default(unmarked, gap):
    labels, marks = Segments.from_frames([1, -1, -1, 2]), Segments.from_frames([1, 0, 1, 1])
    truth = Labelled(["elsewhere", "a", "b"], {"r": labels}, {"r": marks})
    examples = examples_from(truth, Split(["r"], [], ["a", "b"]), {"q": 9, "r": 5}, unmarked)
    assert examples.frames[1].tolist() == [0, gap, -1, 1, UNKNOWN] and examples.labels == 2


@pytest.mark.parametrize("form", ["elan", "audacity", "csv"])
def test_a_mended_export_is_an_example(hvq, run, form):
    write_data(Path("data"), labels=False)
    run("data.steps=3", "data.fps=25", "train.method=kmeans")
    hvq("export", "out", "--format", form, "--recording", "r2", "--out", "mend")
    (exported,) = [path for path in Path("mend").rglob("*.*") if ".hvq" not in str(path)]
    Path("data/labels").mkdir()
    Path("data/labels", exported.name).write_text(exported.read_text().replace("step 0", "wash"))
    assert "1 of 6 recordings" in run("data.fps=25", "train.examples=all", QUICK).stdout
    assert names() == ["step 1", "step 2", "wash"]
    assert pd.read_csv("out/segments/data/r0.csv").step.tolist() == [2, 0, 1]


def test_a_run_with_some_labels_says_what_they_could_do_and_what_to_label_next(run):
    write_data(Path("data"))
    for index in range(1, 6):
        Path(f"data/labels/r{index}.txt").unlink()
    *_, advice, suggested = run("data.steps=3", QUICK).stderr.splitlines()
    assert "train.examples=all" in advice
    assert "labelling next: r" in suggested and "r0" not in suggested


def test_one_label_against_marked_background():
    features, truths = clear_recordings()
    y = [np.where(truth == 1, "cut", "background") for truth in truths]
    found = Segmenter(params={"hvq.encoder": False}).fit_predict(features, [*y[:2], *[None] * 4])
    assert np.mean(found[4] == y[4]) > 0.95


def test_the_elan_export_links_its_video(hvq, run):
    write_data(Path("data"))
    run("data.fps=25", "train.method=equal")
    Path("my films").mkdir()
    Path("my films/r1.MP4").touch()
    note = hvq("export", "out", "--format", "elan", "--videos", "my films").stderr
    assert "r0" in note and "r1" not in note
    (media,) = pympi.Elan.Eaf("out/export/elan/data/r1.eaf").media_descriptors
    assert Path(media["MEDIA_URL"].removeprefix("file://")).samefile("my films/r1.MP4")
    assert Path("out/export/elan/data", media["RELATIVE_MEDIA_URL"]).samefile("my films/r1.MP4")


def test_every_command_refuses_an_edit_in_segments(hvq, run):
    write_data(Path("data"))
    run("train.method=equal")
    path = Path("out/segments/data/r0.csv")
    pd.read_csv(path).assign(step=0).to_csv(path, index=False)
    refusals = {run("train.method=equal", status=1).stderr}
    for command in (["export", "out"], ["name", "out"], ["plot", "out", "--out", "bars.svg"]):
        refusals.add(hvq(*command, status=1).stderr)
    assert len(refusals) == 1 and "labels/" in refusals.pop()
    path.rename("mine.csv")
    hvq("name", "out")
    assert path.exists()


def named_frames(recording="r0"):
    table = pd.read_csv(f"out/segments/data/{recording}.csv")
    return np.repeat(np.array(names())[table.step], table.stop - table.start)


@pytest.mark.parametrize("by_command", [True, False])
def test_names_stay_with_their_frames(hvq, run, by_command):
    write_data(Path("data"), labels=False)
    Path("mine.txt").write_text("0 fetch\n1 pour\n2 stir\n")
    settings = ["train.method=equal", *["match.names=mine.txt"] * (not by_command)]
    run("data.steps=3", *settings)
    if by_command:
        hvq("name", "out", "mine.txt")
    before = named_frames()
    run("data.steps=6", *settings)
    assert (named_frames() == before).all()
    assert "pour" in run("data.steps=2", *settings).stderr
    assert names() == ["step 0", "step 1"]
    run("data.steps=900", *settings, status=1)
    hvq("plot", "out", "--out", "bars.svg")  # a failed rerun costs nothing
    run("data.steps=3", *settings)
    assert names() == ["fetch", "pour", "stir"]


def test_steps_of_one_name_are_one_step_and_export_checks_its_names(hvq, run):
    write_data(Path("data"), labels=False)
    run("data.steps=3", "train.method=equal")
    Path("out/names.csv").write_text("step,name\n0,mix\n1,mix\n")
    hvq("name", "out")
    run("data.steps=3", "train.method=equal")
    assert set(pd.read_csv("out/durations.csv").name) == {"mix", "step 2"}
    shutil.copytree("out", "copy", ignore=shutil.ignore_patterns(".hvq"))
    Path("wrong.txt").write_text("7 mix\n")
    for folder in ("out", "copy"):
        hvq("export", folder)
        table = pd.read_csv(f"{folder}/export/csv/segments.csv")
        assert table.query("recording == 'r0'").name.tolist() == ["mix", "step 2"]
        assert "no step 7" in hvq("export", folder, "--names", "wrong.txt", status=1).stderr


def test_no_step_is_named_after_a_label_that_it_hardly_holds():
    overlap = np.array([[500, 0, 0, 0], [96, 4, 0, 0], [0, 0, 10, 90]])  # the last is background
    assert names_from_labels(overlap, ["lie", "rise", "sit"]) == {0: "lie", 1: "lie"}


@pytest.mark.parametrize("labels", [[7, 2, 4], ["wash", "cut", "fry"]])
def test_the_segmenter_answers_in_the_labels_that_it_learned(labels):
    features, truths = clear_recordings()
    y = [np.array(labels)[truth] for truth in truths]
    segmenter = Segmenter().fit(features, [y[0], None, None, y[3].tolist(), None, None])
    segmenter.save("model")
    assert np.mean(segmenter.labels_[1] == y[1]) > 0.95
    assert (Segmenter.load("model").predict(features[1]) == segmenter.labels_[1]).all()
    with pytest.raises(UserError, match="one label for each row"):
        Segmenter().fit(features, [y[0][1:], *[None] * 5])


def test_background_and_unknown_rows_in_an_array_of_text_are_no_labels():
    features, truths = clear_recordings()
    y = np.array(["wash", "cut", -1])[truths[0]].astype("U4")
    y[:5] = np.nan
    segmenter = Segmenter(params={"hvq.encoder": False}).fit(features, [y, *[None] * 5])
    assert segmenter.classes_.tolist() == ["cut", "wash"]
    assert segmenter.labels_[1][-1] == "background"


def test_evaluate_leaves_out_an_example_only_in_its_own_activity(hvq, run):
    for activity in ("tea", "coffee"):
        write_data(Path("data", activity))
    run("train.examples=[tea/r1]", QUICK)
    assert "on 11 of the 12" in hvq("evaluate", "data", "out").stdout


def test_the_segmenter_is_an_estimator():
    features, _ = clear_recordings()
    segmenter = Segmenter(3, method="kmeans")
    steps = segmenter.fit(features).predict(features[0])
    check_is_fitted(segmenter)
    assert (pickle.loads(pickle.dumps(segmenter)).predict(features[0]) == steps).all()
    with pytest.raises(NotFittedError):
        check_is_fitted(clone(segmenter))
