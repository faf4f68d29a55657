"""`hvq localize evaluate`: both protocols, and the files it reads."""

import json

import numpy as np
import pytest
from helpers import write_data

from pipeline.localization.intervals import Interval
from pipeline.localization.precision import average_precisions

TRUE = [("a", 0, 10, "run"), ("a", 20, 30, "run")]
MISS_HIT_HIT = [("a", 40, 50, "run", 0.9), ("a", 0, 10, "run", 0.8), ("a", 20, 30, "run", 0.7)]
TRUTH_CSV = "recording,start,end,label\na,0,10,run\na,20,30,run\n"
HEADER = "recording,start,end,label,confidence\n"
FOUND_CSV = HEADER + "a,40,50.5,run,0.9\na,0,10,run,0.8\na,20,30,run,0.7\n"


def at_half(protocol, found, true=TRUE, ambiguous=()):
    true, found, ambiguous = ([Interval(*row) for row in rows] for rows in (true, found, ambiguous))
    values = average_precisions(true, found, protocol, ambiguous)["run"]
    return pytest.approx(values[4 if protocol == "thumos14" else 0] / 100)


@pytest.fixture
def evaluate(hvq, tmp_path):
    """Takes paths, tables as text, and JSON documents as dictionaries."""

    def run(annotations, detections, *options, status=0):
        paths = []
        for name, given in (("true", annotations), ("found", detections)):
            if isinstance(given, str | dict):
                is_text = isinstance(given, str)
                path = tmp_path / f"{name}.{'csv' if is_text else 'json'}"
                path.write_text(given if is_text else json.dumps(given), encoding="utf-8")
                given = path
            paths.append(given)
        done = hvq(
            "localize", "evaluate", *paths, "--json", "--no-tracking", *options, status=status
        )
        return done.stderr if status else json.loads(done.stdout) | {"notes": done.stderr}

    return run


def test_miss_hit_hit_and_a_duplicate():
    assert at_half("thumos14", MISS_HIT_HIT) == 7 / 12
    assert at_half("activitynet", MISS_HIT_HIT) == 2 / 3
    duplicate = [("a", 0, 10, "run", 0.9), *MISS_HIT_HIT[1:]]
    assert at_half("thumos14", duplicate) == 5 / 6
    assert at_half("activitynet", duplicate) == 5 / 6


def test_the_protocols_differ_at_the_threshold_in_who_claims_and_in_what_is_ambiguous():
    half = [("a", 0, 5, "run", 1)]
    assert (at_half("thumos14", half), at_half("activitynet", half)) == (0, 0.5)
    closer_later = [("a", 0, 7, "run", 0.9), ("a", 0, 10, "run", 0.1)]
    assert (at_half("thumos14", closer_later), at_half("activitynet", closer_later)) == (0.25, 0.5)
    ambiguous = [("a", 49, 60, "Ambiguous"), ("a", 0, 1, "Ambiguous")]
    assert at_half("thumos14", MISS_HIT_HIT, ambiguous=ambiguous) == 1
    assert at_half("activitynet", MISS_HIT_HIT, ambiguous=ambiguous) == 2 / 3


def test_thumos14_gives_the_score_published_with_the_detections(evaluate, shared):
    scores = evaluate(shared / "thumos14/annotations", shared / "thumos14/detections.txt")
    assert round(scores["map@0.5"], 3) == 18.970
    assert len(scores["classes"]) == 20


def test_a_thumos_folder_with_sparse_ids_two_subsets_and_an_empty_class(evaluate, tmp_path):
    folder = tmp_path / "TH14" / "annotation"
    folder.mkdir(parents=True)
    files = {
        "detclasslist": "7 Run\r\n9 Dive\r\n",
        "Run_test": "a  0.0 10.0\r\na  20.0 30.0\r\n",
        "Ambiguous_test": "a  45.0 46.0\r\n",
        "Dive_test": "",
        "Run_val": "b  0.0 10.0\r\n",
    }
    for name, text in files.items():
        (folder / f"{name}.txt").write_bytes(text.encode())
    lines = "a.mp4 40 50 7 0.9\na.mp4 0 10 7 0.8\n"
    scores = evaluate(folder.parent, lines)
    assert scores["map@0.5"] == 50
    assert "no true instance, left out of the mean: Dive" in scores["notes"]
    assert "--subset" in evaluate(folder, lines + "b 0 10 7 1\n", status=1)
    assert evaluate(folder, lines + "b 0 10 7 1\n", "--subset", "val")["map@0.5"] == 100


def test_activitynet_is_scored_on_the_subset_of_the_detections(evaluate):
    def video(subset, rows):
        found = [{"segment": [a, b], "label": "Long jump"} for _, a, b, _ in rows]
        return {"subset": subset, "duration": 60, "url": "", "annotations": found}

    videos = {"a": video("validation", TRUE), "b": video("training", TRUE)}
    truth = {"database": videos | {"c": video("testing", [])}, "taxonomy": []}
    found = [
        {"segment": [a, b], "label": "Long jump", "score": s} for _, a, b, _, s in MISS_HIT_HIT
    ]
    scores = evaluate(truth, {"results": {"v_a": found}}, "--protocol", "activitynet")
    assert [scores[key] for key in ("map@0.5", "map@0.95", "map")] == pytest.approx([200 / 3] * 3)
    assert "annotations first" in evaluate({"results": {}}, truth, status=1)


def test_a_data_folder_counts_in_frames(evaluate, tmp_path):
    data = write_data(tmp_path / "data", count=1)
    first = np.loadtxt(data / "labels/r0.txt", str).tolist().count("s0")
    found = f"{HEADER}r0,0,{first / 10},s0,1\n"
    assert evaluate(data, found, "--fps", 10)["classes"]["s0"]["ap"] == 100
    assert "both count in seconds" in evaluate(data, found, "--fps", 1)["notes"]
    assert "seem to count frames" in evaluate(data, found, status=1)


@pytest.mark.parametrize(
    "table",
    [
        FOUND_CSV.replace(",", ";").replace(".", ","),
        "\ufeffMy detections\r\n\r\n" + FOUND_CSV.replace("\n", "\r\n").replace("run", " Run"),
        "score,video-id,label,t-start,t-end\n.9,A,run,40,50\n,,,,\n.8,a,run,0,10\n.7,a,run,20,30",
    ],
)
def test_tables_as_people_save_them(evaluate, table):
    assert evaluate(TRUTH_CSV, table)["map@0.5"] == pytest.approx(700 / 12)


def test_what_does_not_line_up_is_said(evaluate):
    assert evaluate(TRUTH_CSV, HEADER)["map"] == 0
    scores = evaluate(TRUTH_CSV + "b,0,9,hop\n", FOUND_CSV + "z,0,10,run,1\na,0,10,fly,1\n")
    assert scores["map@0.5"] == pytest.approx(100 * (1 / 3 + 2 / 4) / 2 / 2)
    for text in ("mean: fly", "false: z", "missed: b"):
        assert text in scores["notes"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (HEADER + "a,5,1,run,1", "line 2 ends at 1, before its start"),
        (HEADER + "a,0,nan,run,1", "line 2 has 'nan' as end"),
        (HEADER + "a,0,1:30,run,1", "line 2 has '1:30'"),
        (HEADER + 'a,0,"1,234",run,1', "may mark decimals or thousands"),
        (HEADER + "a,0,1,,1", "line 2 has no label"),
        (HEADER + "z,0,1,run,1", "belong together"),
        (TRUTH_CSV, "has no column named confidence"),
        ("a 0 1\n", "line 1 does not read"),
    ],
)
def test_bad_detections_give_one_line(evaluate, table, message):
    (line,) = evaluate(TRUTH_CSV, table, status=1).splitlines()
    assert "found.csv" in line and message in line
