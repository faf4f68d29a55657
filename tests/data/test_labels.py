"""Label files of every format, and labels that do not quite fit."""

import json

import numpy as np
import pandas as pd
import pympi
import pytest
from helpers import shell, write_data
from reading import read

SPANS = [(0, 30, "take cup"), (30, 75, "pour"), (75, 120, "stir")]
FRAMES = [label for start, stop, label in SPANS for _ in range(start, stop)]


def rows(pattern, header=""):
    return header + "".join(
        pattern.format(a=a, b=b, first=a + 1, d=b - a, s=a / 10, e=b / 10, x=x) + "\n"
        for a, b, x in SPANS
    )


def elan(path):
    document = pympi.Elan.Eaf()
    document.add_tier("work")
    for start, stop, label in SPANS:
        document.add_annotation("work", start * 100, stop * 100, label)
    document.to_file(path)


def praat(form):
    def write(path):
        document = pympi.Praat.TextGrid(xmax=12)
        document.add_tier("notes", "TextTier")
        tier = document.add_tier("work")
        for start, stop, label in SPANS:
            tier.add_interval(start / 10, stop / 10, label)
        document.to_file(path, mode=form)

    return write


def label_studio(kind, value):
    results = [{"from_name": "x", "value": value(a, b) | {kind: [x]}} for a, b, x in SPANS]
    task = {
        "data": {"video": "/data/upload/3/0a1b2c3d-r0.mp4"},
        "annotations": [{"result": results}],
    }
    return json.dumps([task])


OLD_BORIS = (
    "Observation id,day 1,,,,\n,,,,,\nMedia file(s),,,,,\nPlayer #1,C:\\films\\r0.mp4,,,,\n"
    "Time offset (s),100.0,,,,\n,,,,,\nTime,Media file path,FPS,Subject,Behavior,Status\n"
) + "".join(
    f"{100 + time / 10:.3f},C:\\films\\r0.mp4,10,,{label},{status}\n"
    for start, stop, label in SPANS
    for time, status in [(start, "START"), (start + 1, "POINT"), (stop, "STOP")]
)
ONE_HOT = pd.get_dummies(FRAMES, dtype=int)
FORMS = {
    "events.csv": OLD_BORIS,
    "r0.TextGrid": praat("normal"),
    "r0.textgrid": praat("short"),
    "audio.json": label_studio("labels", lambda a, b: {"start": a / 10, "end": b / 10}),
    "video.json": label_studio(
        "timelinelabels", lambda a, b: {"ranges": [{"start": a + 1, "end": b}]}
    ),
    "r0_gt.csv": ONE_HOT.to_csv(),
    "r0_labels.csv": ONE_HOT.assign(coder="ann").to_csv(index=False),
    "r0_events.csv": rows("{a},{b},{x},", "start,stop,activity,notes\n"),
    "r0.xlsx": pd.DataFrame(SPANS, columns=["From", "To", "Activity"]).to_excel,
    "r0-steps.csv": rows("00:{s:04.1f};00:{e:04.1f};{x}", "from;to;what\n"),
    "r0.events.tsv": "onset\tduration\ttrial_type\n0\t3\ttake cup\n3\t4.5\tpour\n7.5\t4.5\tstir\n",
    "videos.csv": rows("r0.mp4,{a}00,{b}00,{x}", "video,start_ms,end_ms,label\n"),
    "r0_annotation.csv": rows("{first},{b},{x}", "first_frame,last_frame,label\n"),
    "r0 segments.csv": rows("{a},{b},{x}"),
    "r0_phases.csv": rows("{s},{x}", "time,phase\n"),
    "r0_gt.txt": "".join(f"{n + 1} {label}\n" for n, label in enumerate(FRAMES)),
    "r0_export.csv": rows(
        "r0,{a},{b},7,{x},{s},{e}", "recording,start,stop,step,name,start_seconds,stop_seconds\n"
    ),
    "r0_elan.txt": rows("work\tann\t{a}00\t{b}00\t{d}00\t{x}\nother\tann\t0\t10\t10\tx").replace(
        "work", "steps"
    ),
    "r0_behavior.txt": "frame\tlabel\n" + "".join(f"{n}\t{FRAMES[n]}\n" for n in range(0, 120, 5)),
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
    "r0_annotations.txt": "\n".join(["Behaviour code", *FRAMES]),
    "r0_elan.tsv": rows("steps\t\t{s}\t{e}\t{x}"),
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


def test_an_audacity_label_called_action_is_no_header(root):
    dataset = labelled(root, "r0.txt", "0.0\t0.4\taction\n0.4\t12.0\tlabel\n", fps=10)
    assert frames_of(dataset) == ["action"] * 4 + ["label"] * 116


def test_the_tail_of_a_table_is_background_but_not_marked(root):
    dataset = labelled(root, "r0.csv", "start,stop,label\n0,30,a\n30,40,background\n40,50,?\n")
    assert frames_of(dataset) == ["a"] * 30 + [None] * 90
    assert dataset.truth["data"].marks("r0").tolist() == [True] * 40 + [False] * 80


@pytest.mark.parametrize("content", ["time,label\n1.0,a\n5.5,b\n", "1.0\t1.0\ta\n5.5\t5.5\tb\n"])
def test_a_point_marks_one_frame(root, content):
    truth = labelled(root, "r0.txt", content, fps=10).truth["data"]
    assert np.flatnonzero(truth.marks("r0")).tolist() == [10, 55]
    assert truth.recordings["r0"].to_frames()[[10, 55]].tolist() == [0, 1]


def test_a_list_begins_at_its_first_frame_number(root):
    content = "frame,label\n" + "".join(f"{n},{FRAMES[n]}\n" for n in range(20, 120))
    assert frames_of(labelled(root, "r0.csv", content)) == [None] * 20 + FRAMES[20:]


def test_whole_numbers_that_may_be_either_unit_are_asked_about(root):
    content = "start,stop,label\n1,2,a\n2,4,b\n"
    assert "data.label_unit" in labelled(root, "r0.csv", content, fps=10).problems[0]
    assert frames_of(read(root, fps=10, label_unit="s"))[10:41] == [*"a" * 10, *"b" * 20, None]
    assert frames_of(read(root, fps=10, label_unit="frames"))[:5] == [None, *"abb", None]


def test_the_advice_on_labels_at_another_rate_works(root):
    problem = labelled(root, "r0", "\n".join(FRAMES[::5]), fps=10).problems[0]
    assert "data.label_fps" in problem
    assert frames_of(read(root, fps=10, label_fps=2)) == FRAMES


@pytest.mark.parametrize(
    ("clock", "zero"),
    [(500, 500), (500, 0), (1.7e9, 1.7e9), (1.7e9, 0), (1.7e9, "2023-11-14T22:13:")],
)
def test_labels_on_the_recordings_clock_or_from_its_start(root, clock, zero):
    table = pd.DataFrame(np.load(root / "r0.npy"), columns=[*"abcd"])
    table.assign(time=clock + np.arange(120) / 10).to_csv(root / "r0.csv", index=False)
    (root / "r0.npy").unlink()

    def at(frame):
        return f"{zero}{20 + frame / 10}" if isinstance(zero, str) else zero + frame / 10

    content = "start_time,end_time,label\n" + "".join(f"{at(a)},{at(b)},{x}\n" for a, b, x in SPANS)
    assert frames_of(labelled(root, "r0.csv", content)) == FRAMES


def test_labels_follow_the_frame_numbers_of_the_features(root):
    table = pd.DataFrame(np.load(root / "r0.npy"), columns=[*"abcd"])
    table.assign(frame=1000 + 5 * np.arange(120)).to_csv(root / "r0.csv", index=False)
    (root / "r0.npy").unlink()
    spans = "".join(f"{1000 + 5 * a},{1000 + 5 * b},{x}\n" for a, b, x in SPANS)
    assert frames_of(labelled(root, "r0.csv", f"start,stop,label\n{spans}")) == FRAMES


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
        ('{"label": "a"}\n' * 120, "no known label format"),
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
    said = [note.partition(";")[0] for note in dataset.notes]
    assert said == ["labels without a recording: r9", "data: no labels for r1"]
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
