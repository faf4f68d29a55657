"""Boxes, tracklets, and the video route on a rendered scene."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from video_samples import encode, sliding

from benchmarks.states_scene import FPS, HEIGHT, WIDTH, score, write_scene
from pipeline.states.boxes import Box, Detections, find_boxes
from pipeline.states.config import Cutting
from pipeline.states.linking import link_boxes, overlaps
from pipeline.states.tracklets import Tracklets
from pipeline.support.errors import UserError

SMALL = ("-S", "extract.backbone=resnet18", "-S", "extract.size=64", "-S", "run.jobs=1")


def linked(*detections, longest=10):
    """Each detection is a frame and the left edge of a box of 10 × 10."""
    frames, lefts = np.array(detections).T
    boxes = np.array([[left, 0, left + 10, 10] for left in lefts], float)
    tracklets, spans = link_boxes(frames, boxes, longest, 0.3)
    return tracklets, spans.tolist()


def test_overlap_is_intersection_over_union():
    others = np.array([[0, 0, 2, 2], [1, 0, 3, 2], [3, 3, 4, 4]], float)
    assert overlaps(others[:1], others)[0] == pytest.approx([1, 1 / 3, 0])


def test_boxes_follow_their_own_object_over_one_miss_but_not_two():
    found = linked((0, 0), (0, 50), (1, 51), (1, 2), (2, 52), (3, 4), (4, 90), (5, 52))
    assert found == ([[0, 3, 5], [1, 2, 4], [6], [7]], [[0, 4], [0, 3], [4, 5], [5, 6]])


def test_tracklets_of_a_detector_that_skips_frames_touch_and_are_kept_short():
    assert linked(*((frame, 0) for frame in range(0, 25, 5)))[1] == [[0, 10], [10, 20], [20, 25]]


def boxes_in(text, min_score=None):
    Path("b.csv").write_text(text)
    return find_boxes({"a": Path("a.mp4")}, "b.csv", min_score)["a"]


@pytest.mark.parametrize(
    "text",
    [
        "clip,frame,x1,y1,x2,y2\na,3,10.5,20,30,40\nother,1,1,1,5,5\na,4,7,7,7,9",
        "clip,frame,x_center,y_center,w,h\na,3,20.25,30,19.5,20",
        "Detections\n\nVideo;Frame;Left;Top;Width;Height\nC:\\clips\\A.mp4;3;10,5;20;19,5;20\n",
        ",xmin,ymin,xmax,ymax,width,height,frame,filename\n0,10.5,20,30,40,640,480,3.0,a.mp4",
    ],
)
def test_boxes_as_detectors_write_them(text):
    assert [box[:2] for box in boxes_in(text).boxes] == [(3, (10.5, 20, 30, 40))]


def test_low_scores_are_dropped_on_request():
    text = "clip,frame,x,y,w,h,conf\na,0,5,5,5,5,0.2\na,1,5,5,5,5,0.7"
    assert [len(boxes_in(text, least).boxes) for least in (None, 0.5)] == [2, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("clip,frame,x1,y1,y2\na,0,1,1,5", "needs the columns x1 and x2"),
        ("clip,x1,y1,x2,y2\na,1,1,5,5", "has no column named frame or time"),
        ("clip,frame,x1,y1,x2,y2\na,0,9,9,5,5", "line 2 has a box of negative size"),
        ("clip,frame,x1,y1,x2,y2\na,0.5,1,1,5,5", "line 2 has '0.5' as frame"),
        ("clip,frame,x1,y1,x2,y2\na,0,1,nan,5,5", "line 2 has 'nan' as y1"),
    ],
)
def test_bad_boxes_are_named(text, message):
    with pytest.raises(UserError, match=f"b.csv: {message}"):
        boxes_in(text)


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return write_scene(tmp_path_factory.mktemp("scene"), clips=12, seconds=5)


def test_the_video_route(hvq, scene, open_page):
    videos = Path(shutil.copytree(scene, "videos"))
    shutil.copy(videos / "pour00.mp4", videos / "unseen.mp4")
    done = hvq("states", "fit", videos, "--out", "out", *SMALL, "--no-tracking")
    assert "skipped unseen" in done.stderr
    scores = score(videos, Path("out"))
    assert (pd.read_csv(videos / "labels.csv").label == "none").mean() > 0.5
    assert scores["action_precision"] >= 0.8
    assert scores["state_precision"] >= 0.7
    page = open_page("out/report.html")
    assert page.evaluate("[...document.images].filter(i => i.naturalWidth == 200).length") == 36

    # The same boxes in seconds and in fractions of the frame, in a table of the clip's own.
    boxes = pd.read_csv(videos / "boxes.csv").query("clip == 'pour03'").drop(columns="clip")
    scaled = (boxes / [FPS, WIDTH, HEIGHT, WIDTH, HEIGHT]).rename(columns={"frame": "time"})
    scaled.to_csv("pour03.csv", index=False)
    shutil.copy(videos / "pour03.mp4", ".")
    predict = "states", "predict", "out", "pour03.mp4", "--out", "new", "--no-tracking"
    hvq(*predict)
    for name in ("actions.csv", "tracklets.csv"):
        fit, new = (
            pd.read_csv(Path(o, name)).filter(regex="^(?!conf|fits)") for o in ("out", "new")
        )
        pd.testing.assert_frame_equal(new, fit.query("clip == 'pour03'").reset_index(drop=True))

    for row, message in (("0,900,0,990,50", "192 × 128 pixels"), ("900,0,0,50,50", "count frames")):
        Path("pour03.csv").write_text(f"frame,x1,y1,x2,y2\n{row}")
        error = hvq(*predict, status=1).stderr
        assert "pour03.csv: line 2 lies outside" in error
        assert message in error


def test_videos_without_boxes_and_extracted_folders_are_sequences_in_seconds(hvq, scene):
    videos = shutil.copytree(scene, "videos", ignore=shutil.ignore_patterns("*.csv", "pour0*"))
    motion = "-S", "extract.backbone=none", "-S", "run.jobs=1"
    hvq("extract", videos, "--out", "data", *motion)
    hvq("states", "fit", "data", "--out", "a", "--no-tracking")
    assert "no boxes" in hvq("states", "fit", videos, "--out", "b", *motion, "--no-tracking").stderr
    assert Path("a/tracklets.csv").read_text() == Path("b/tracklets.csv").read_text()
    frames = json.loads(Path("data/extraction.json").read_text())["recordings"]["pour11"]["frames"]
    assert pd.read_csv("a/tracklets.csv").stop.iloc[-1] == frames / FPS


def test_tracklets_have_their_true_times_at_a_variable_frame_rate():
    times = [*range(0, 1000, 20), *range(1000, 3001, 100)]
    video = encode(Path("a.mp4"), sliding(len(times)), times=times)
    for position, in_seconds in ((60, False), (2.0, True)):
        found = Detections(Path(), [Box(position, (0, 0, 9, 9), 1)], in_seconds, False)
        tracklets = Tracklets(video, found, Cutting(chunk_seconds=1, tracklet_seconds=1))
        assert tracklets.frames.tolist() == [60]
        assert tracklets.spans[0] == pytest.approx([2, 2.1], abs=0.03)
