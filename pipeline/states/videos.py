"""Clips from videos: chunks from `hvq extract`, and tracklets from the object's boxes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from pipeline.data.features.extraction import Extraction
from pipeline.nn.devices import find_devices
from pipeline.states.boxes import Detections, find_boxes
from pipeline.states.clips import Clip
from pipeline.states.config import ClipData, StatesConfig
from pipeline.states.detected import detected_boxes
from pipeline.states.limits import check_clip
from pipeline.states.sequences import Cut, read_sequences
from pipeline.states.tracklets import Tracklets
from pipeline.support.console import note, track
from pipeline.support.errors import UserError, reading
from pipeline.support.files import digest, digest_code, whole
from pipeline.support.output import OutputFolder
from pipeline.support.resources import Run
from pipeline.support.threads import one_thread, side_by_side
from pipeline.video.backbones import Backbone, load_backbone
from pipeline.video.extract import extract_videos
from pipeline.video.files import find_videos


def _store(tracklets: Tracklets, backbone: Backbone, file: Path) -> None:
    with whole(file.parent) as folder:  # replaces the features of other settings
        folder.mkdir()
        np.save(folder / file.name, tracklets.embed(backbone))


def _embed(tracklets: Mapping[Path, Tracklets], config: StatesConfig) -> None:
    """Write the files of features that an earlier run with the same boxes has not left."""
    if missing := [file for file in tracklets if not file.exists()]:
        backbone = load_backbone(config.extract, find_devices(config.train.device)[0])
        tasks = [partial(_store, tracklets[file], backbone, file) for file in missing]
        with one_thread():
            list(track(side_by_side(tasks, config.run.workers), "Embedding boxes", len(tasks)))


def _with_tracklets(clip: Clip, tracklets: Tracklets | None, file: Path | None) -> Clip:
    if tracklets is None or file is None:
        return replace(clip, tracklet_features=np.empty((0, 2)), tracklet_spans=np.empty((0, 2)))
    with reading(file, "delete it"):
        features = np.load(file)
    boxes, spans = tracklets.middle_boxes, tracklets.spans
    return replace(clip, tracklet_features=features, tracklet_spans=spans, tracklet_boxes=boxes)


def _extract(source: Path, config: StatesConfig, private: Path) -> dict[str, tuple[Path, str]]:
    """By clip: the file of its features, and a hash of the video, the settings and the code."""
    out = private / "extracted" / digest(str(source.resolve()))
    run = Run(jobs=config.run.jobs)
    if errors := extract_videos(source, out, config.extract, run, config.train.device):
        raise UserError(errors[0])
    sources = Extraction.read(out).recordings
    return {
        video.stem: (out / "features" / f"{name}.npy", sources[name].key)
        for name, video in find_videos(source).items()
    }


def read_videos(
    sources: Sequence[Path], videos: Mapping[str, Path], config: StatesConfig, output: OutputFolder
) -> Cut:
    """`sources` are the files and folders in which `videos` were found."""
    private = output.private
    detections: dict[str, Detections] | None
    if config.detect.object and not config.data.boxes:
        detections = detected_boxes(config.detect.object, videos, config, private / "boxes")
    else:
        detections = find_boxes(videos, config.data.boxes, config.clips.min_score)
    extracted = {k: v for source in sources for k, v in _extract(source, config, private).items()}
    features, as_extracted = {n: extracted[n][0] for n in videos}, replace(config, data=ClipData())
    cut = read_sequences(features, as_extracted, output, None, linked=detections is not None)
    if detections is None:
        note("there are no boxes, so windows of whole frames serve as tracklets; see --object")
        return cut

    tracklets = {n: Tracklets(videos[n], found, cut.cutting) for n, found in detections.items()}
    recipe = cut.cutting.flat(), digest_code("states/tracklets.py", "states/linking.py")
    files = {}
    for clip in cut.clips:
        if own := tracklets.get(clip.name):
            with reading(own.video, "check its boxes"):
                check_clip(len(clip.action_times), len(own.spans))
            key = digest(extracted[clip.name][1], own.frames.tolist(), own.corners.tolist(), recipe)
            files[clip.name] = private / "tracklets" / digest(clip.name) / f"{key}.npy"
    _embed({file: tracklets[name] for name, file in files.items()}, config)
    clips = [_with_tracklets(c, tracklets.get(c.name), files.get(c.name)) for c in cut.clips]
    return cut._replace(clips=clips)
