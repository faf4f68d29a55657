"""Label files of every format, and labels that do not quite fit."""

import json

import numpy as np
import pympi
import pytest
from helpers import shell, write_data
from test_reading import read

SPANS = [(0, 30, "take cup"), (30, 75, "pour"), (75, 120, "stir")]
FRAMES = [label for start, stop, label in SPANS for _ in range(start, stop)]


def rows(pattern, header=""):
    return header + "".join(
        pattern.format(a=a, b=b, first=a + 1, s=a / 10, e=b / 10, x=x) + "\n" for a, b, x in SPANS
    )


def elan(path):
    document = pympi.Elan.Eaf()
    document.add_tier("work")
    for start, stop, label in SPANS:
        document.add_annotation("work", start * 100, stop * 100, label)
    document.to_file(path)


FORMS = {
    "r0": "\n".join(FRAMES),
    "r0.txt": ("\r\n".join(FRAMES) + "\r\n\r\n").encode("utf-8-sig"),
    "R0.TXT": "\n".join(label.upper() if n % 7 == 3 else label for n, label in enumerate(FRAMES)),
    "r0.labels": rows("{first}-{b} {x}  "),
    "r0.csv": rows("{a},{b},{x}", "start,stop,label\n"),
    "r0.CSV": rows("{x};{a};{b}\n;;", "My labels;;\n\nLabel;Start;End\n"),
    "r0.tsv": "frame\tlabel\n" + "".join(f"{n}\t{label}\n" for n, label in enumerate(FRAMES)),
    "all.csv": rows("r0,data,{a},{b},{x}", "recording,activity,start,stop,label\n"),
    "boris.tsv": rows(
        "r0\tann\t{x}\t{s}\t{e}", "Observation id\tSubject\tBehavior\tStart (s)\tStop (s)\n"
    ),
    "r0.Txt": rows("{s:.6f}\t{e:.6f}\t{x}\n\\\t100.0\t2000.0"),
    "r0.vtt": rows("00:00:{s:06.3f} --> 00:00:{e:06.3f}\n{x}\n", "WEBVTT\n\n"),
    "net.json": json.dumps(
        {
            "database": {
                "r0": {
                    "duration": 12,
                    "annotations": [{"segment": [a / 10, b / 10], "label": x} for a, b, x in SPANS],
                }
            }
        }
    ),
    "r0.eaf": elan,
    "r0.npy": lambda path: np.save(path, FRAMES),
}


@pytest.fixture
def root(tmp_path):
    (tmp_path / "data/labels").mkdir(parents=True)
    np.save(tmp_path / "data/r0.npy", np.random.default_rng(0).normal(size=(120, 4)))
    return tmp_path / "data"


def labelled(root, name, content, **settings):
    path = root / "labels" / name
    if callable(content):
        content(path)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read(root, **settings)


def frames_of(dataset):
    assert not dataset.problems
    truth = dataset.truth["data"]
    return [[*truth.names, None][value] for value in truth.recordings["r0"].to_frames()]


@pytest.mark.parametrize("name", FORMS)
def test_every_format_gives_the_same_frames(root, name):
    assert frames_of(labelled(root, name, FORMS[name], fps=10)) == FRAMES


def test_labels_that_resemble_a_header(root):
    frames = ["step 0"] + ["action"] * 59 + ["step 1"] * 60
    assert frames_of(labelled(root, "r0", "\n".join(frames))) == frames


def test_seconds_need_a_rate(root):
    assert "data.fps" in labelled(root, "r0.vtt", FORMS["r0.vtt"]).problems[0]


def test_gaps_and_the_rest_of_a_sparse_table_are_background(root):
    dataset = labelled(root, "r0.csv", "start,stop,label\n10,20,a\n30,40,b\n")
    assert frames_of(dataset) == [None] * 10 + ["a"] * 10 + [None] * 10 + ["b"] * 10 + [None] * 80


def test_blank_lines_are_frames_only_if_that_makes_the_length_fit(root):
    assert (
        frames_of(labelled(root, "r0", "a\n" * 50 + "\n" * 20 + "b\n" * 50))[50:70] == [None] * 20
    )
    assert (
        frames_of(labelled(root, "r0", "a\n" * 60 + "\n" * 2 + "b\n" * 60))
        == ["a"] * 60 + ["b"] * 60
    )


@pytest.mark.parametrize("extra", [-4, 4])
def test_slightly_different_lengths_trim_the_scoring_not_the_features(root, extra):
    dataset = labelled(root, "r0", "a\n" * 60 + "b\n" * (60 + extra))
    assert len(frames_of(dataset)) == min(120, 120 + extra)
    assert dataset.stores["data"].frames == [120]
    assert "trimmed" in dataset.notes[0]


def test_the_mapping_joins_names_reads_ids_and_marks_background(root):
    (root / "mapping.txt").write_text("-1 rest\n0 add_oil\n0 add_salt\n1 mix\n")
    dataset = labelled(
        root, "r0", "rest\n" * 30 + "add_oil\n" * 30 + "add_salt\n" * 30 + "1\n" * 30
    )
    assert frames_of(dataset) == [None] * 30 + ["add_oil"] * 60 + ["mix"] * 30
    assert dataset.label_counts == {"data": 2}
    assert "'mxi' is not in the mapping" in labelled(root, "r0", "mxi\n" * 120).problems[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\n" * 60, "covers 60 frames but r0 has 120"),
        ("", "is empty"),
        ("start,stop,label\n0,70,a\n60,120,b\n", "overlaps"),
        ("start,stop,label\n0,1.5,a\n", "set data.fps"),
        ("start,stop,label\n50,20,a\n", "correct its start or stop"),
        ("start,stop\n0,120\n", "no column named label"),
        ("x|0|60|a|?\nx|60|120|b|?\n", "no known label format"),
        ("start,stop,label\n5,999999999999,a\n", "covers 999999999999 frames"),
        ("rühren\n".encode("cp1252") * 120, "UTF-8"),
    ],
)
def test_bad_labels_are_named_with_the_cause(root, content, message):
    (problem,) = labelled(root, "r0.txt", content).problems
    assert "r0.txt" in problem and message in problem


def test_missing_and_surplus_label_files_are_mentioned(tmp_path):
    root = write_data(tmp_path / "data")
    (root / "labels/r1.txt").rename(root / "labels/r9.txt")
    dataset = read(root)
    assert dataset.notes == ["labels without a recording: r9", "data: no labels for r1"]
    assert len(dataset.stores["data"].recordings) == 6 and dataset.label_counts == {}


@pytest.mark.parametrize("per_sample", [True, False])
def test_labels_follow_windows(root, per_sample):
    content = "\n".join(FRAMES if per_sample else FRAMES[::4])
    dataset = labelled(root, "r0", content, window=8, hop=4, fps=20)
    assert frames_of(dataset) == FRAMES[::4]
    assert (dataset.stores["data"].frames, dataset.fps["data"]["r0"]) == ([30], 5)


def test_check_lists_every_problem_at_once(hvq, tmp_path):
    root = write_data(tmp_path / "data")
    assert "No problems" in hvq("check", root).stdout
    (root / "r1.npy").write_bytes(b"junk")
    np.save(root / "r2.npy", np.load(root / "r2.npy")[:, :5])
    (root / "labels/r3.txt").write_text("s0\n" * 9)
    output = hvq("check", root, status=1).stdout
    assert all(name in output for name in ("r1.npy", "r2.npy", "r3.txt", "3 problem(s)"))


def test_a_terminal_that_lacks_a_names_letters_still_gets_the_table(tmp_path):
    write_data(tmp_path / "data" / "чай")
    assert "\\u0447" in shell("hvq", "check", "data", PYTHONIOENCODING="cp1252")
