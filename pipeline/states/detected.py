"""Find an object's boxes with the built-in detector, and keep what it saw for the next run."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np

from pipeline.nn.devices import find_devices
from pipeline.states.boxes import Box, Detections
from pipeline.states.config import Detecting, StatesConfig
from pipeline.states.detector import Detector, class_number, known_classes
from pipeline.support.console import note, note_names, track
from pipeline.support.errors import UserError, reading, some
from pipeline.support.files import digest, digest_code, whole
from pipeline.support.threads import one_thread, side_by_side
from pipeline.video.files import stamp
from pipeline.video.reading import read_frames, sampled

FRAME, CLASS, SCORE = range(3)  # the columns of a stored row, before the four corners


def _detect(detector: Detector, video: Path, settings: Detecting, file: Path) -> None:
    """Every class is stored, so that another object or another least score costs nothing."""
    rows = [
        np.insert(detector.detect(frame.image), FRAME, frame.index, axis=1)
        for frame in sampled(read_frames(video, settings.size), settings.rate)
    ]
    with whole(file.parent) as folder:  # replaces the boxes of other settings
        folder.mkdir()
        np.save(folder / file.name, np.concatenate(rows, dtype=np.float32))


def _stored(videos: Mapping[str, Path], config: StatesConfig, cache: Path) -> dict[str, Path]:
    """Each video's file of boxes, written unless an earlier run has left it."""
    settings = config.detect
    code = digest_code("states/detector.py", "states/detected.py", "video/reading.py")
    recipe = settings.flat("weights", "size", "rate"), stamp(Path(settings.weights)), code
    files = {
        name: cache / digest(name) / f"{digest(stamp(video), recipe)}.npy"
        for name, video in videos.items()
    }
    missing = [name for name, file in files.items() if not file.exists()]
    if len(missing) < len(files):
        note(f"{len(files) - len(missing)} of {len(files)} videos have been through the detector")
    if missing:
        detector = Detector.load(settings.weights, find_devices(config.train.device)[0])
        tasks = [partial(_detect, detector, videos[n], settings, files[n]) for n in missing]
        with one_thread():
            list(track(side_by_side(tasks, config.run.workers), "Detecting", len(tasks)))
    return files


def detected_boxes(
    name: str, videos: Mapping[str, Path], config: StatesConfig, cache: Path
) -> dict[str, Detections]:
    """The boxes of the object of this name, for the videos in which it was found."""
    classes = known_classes(config.detect.weights)
    number = class_number(name, classes)
    least = config.clips.least_detector_score
    found, seen = {}, Counter[int]()
    for clip, file in _stored(videos, config, cache).items():
        with reading(file, "delete it"):
            rows = np.load(file)
        rows = rows[(rows[:, SCORE] >= least) & (rows[:, -2:] > rows[:, -4:-2]).all(axis=1)]
        seen.update(rows[:, CLASS].astype(int).tolist())
        own = rows[rows[:, CLASS] == number].tolist()
        if boxes := [Box(row[FRAME], tuple(row[-4:]), line) for line, row in enumerate(own)]:
            found[clip] = Detections(file, boxes, in_seconds=False, in_fractions=True)
    if not found:
        others = some([classes[n] for n, _ in seen.most_common() if n in classes], 8) or "nothing"
        raise UserError(
            f"the detector found no {name} in the videos (it saw {others}); "
            f"choose another --object, set clips.min_score below {least:g}, or give --boxes"
        )
    note_names({f"no {name} was found in": videos.keys() - found.keys()})
    return found
