"""The built-in detector, on real frames."""

from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from video_samples import encode, sliding

from pipeline.states.detector import Detector
from pipeline.video.flow import grey
from pipeline.video.reading import read_frames

SMALL = [f"-S{key}" for key in ("extract.backbone=resnet18", "extract.size=64")]
FIT = "states", "fit", "videos", "--out", "out", *SMALL, "-Srun.jobs=1", "--no-tracking"


def test_a_wrong_name_lists_the_classes_that_can_be_found(hvq):
    encode(Path("videos/a.mp4"), sliding(2))
    error = hvq(*FIT, "--object", "botle", status=1).stderr
    assert "did you mean bottle?" in error and "wine glass" in error
    assert "plate" not in error and len(error.partition("one of")[2].split(",")) == 80
    assert "leave out one" in hvq(*FIT, "--object", "cup", "--boxes", "b.csv", status=1).stderr


def test_the_person_is_found_where_the_motion_is_and_only_once(hvq, shared, monkeypatch, open_page):
    images = [f.image for f in islice(read_frames(shared / "video/kth_running.avi"), 10, 35)]
    encode(Path("videos/run.mp4"), images, qp="0")  # lossless, so that the frames never vary
    fit = *FIT, "-Sclips.tracklet_seconds=0.2", "-Sdetect.rate=5"
    hvq(*fit, "--object", "Person")
    tracklets = pd.read_csv("out/tracklets.csv")
    # DETR sometimes adds boxes for parts of a body, so each frame's tallest one is checked.
    tracklets = tracklets.loc[(tracklets.y2 - tracklets.y1).groupby(tracklets.start).idxmax()]
    assert len(tracklets) == 5
    greys = np.array([grey(image) for image in images], float)
    moving = np.abs(greys - np.median(greys[::3], axis=0)) > 40
    for row in tracklets.itertuples():
        own = moving[round(row.start * 25)]
        inside = own[int(row.y1) : int(row.y2) + 1, int(row.x1) : int(row.x2) + 1]
        assert inside.sum() > 0.7 * own.sum() and inside.size < 0.2 * own.size
    assert open_page("out/report.html").locator("#stills img").count() == 3

    monkeypatch.setattr(Detector, "load", None)
    assert "no cup in the videos (it saw person" in hvq(*fit, "--object", "cup", status=1).stderr
