"""Label new recordings with a saved model."""

from pathlib import Path
from tempfile import TemporaryDirectory

from pipeline.analysis.study import SegmentedRecording, Study
from pipeline.commands.predicted import Prediction, write_predictions
from pipeline.config import Config
from pipeline.data.config import READING_KEYS, Data
from pipeline.data.features.table import Columns
from pipeline.data.features.unlabelled import read_unlabelled
from pipeline.data.file_kinds import without_tracker
from pipeline.data.layout import find_layout, no_recordings
from pipeline.data.time_axis import TimeAxis, Times
from pipeline.nn.devices import find_devices
from pipeline.segmentation.decoding.tables import segment_table
from pipeline.segmentation.effective import DECODING, note_idle_parameters
from pipeline.segmentation.lessons import every_name
from pipeline.segmentation.segmenter import Segmenter
from pipeline.support.console import note, track
from pipeline.support.errors import UserError, some
from pipeline.support.output import OutputFolder
from pipeline.support.threads import one_thread
from pipeline.video.files import find_videos, is_video, require_extra
from pipeline.workflow.reference import Reference

PREDICTING = (
    *("decode.method", "decode.background", "fifa", "asot.preset"),
    *READING_KEYS,
    *("data.groups", "extract", "train.device", "run.jobs"),
)


def _in_folder(folder: Path) -> list[tuple[str, Path]]:
    layout = find_layout(folder, Data().mapping)
    if layout.problems:
        raise UserError(layout.problems[0])
    files = [item for activity in layout.recordings.values() for item in activity.items()]
    files += [(path.stem, path) for path in find_videos(folder).values()]
    if not files:
        raise no_recordings(layout)
    return files


def _recordings(paths: list[Path]) -> dict[str, Path]:
    recordings: dict[str, Path] = {}
    for given in paths:
        files = _in_folder(given) if given.is_dir() else [(without_tracker(given.stem), given)]
        for name, path in files:
            if recordings.setdefault(name, path) != path:
                raise UserError(
                    f"{recordings[name]} and {path} would both be {name}.csv; rename one"
                )
    return recordings


def _extracted(
    videos: dict[str, Path], config: Config, fps: float | None, scratch: Path
) -> tuple[dict[str, Path], Times]:
    """Each video's file of features, made as they were for training, and its time axis."""
    require_extra()
    from pipeline.video.features import Extractor
    from pipeline.workflow.video_rate import settings_for

    extractor = Extractor(config.extract, find_devices(config.train.device)[0])
    files: dict[str, Path] = {}
    times = {}
    for name, video in track(videos.items(), "Extracting"):
        folder = scratch / str(len(files))
        folder.mkdir()
        extractor.settings = settings_for(video, config, fps)
        with one_thread():
            timing = extractor.write(video, folder, config.run.workers)
        times[name] = timing.axis.every(config.data.samples_a_frame)
        files[name] = folder / "features.npy"
    return files, times


def predict_files(model: Path, paths: list[Path], out: Path, settings: dict[str, object]) -> Study:
    """Returns the study of these recordings, and of those that the model put in `out` before."""
    named = settings.get("train.method")  # a user's own method is loaded only when named again
    segmenter = Segmenter.load(model, None if named is None else str(named))
    trained, config = segmenter.model_, segmenter.config.adjusted(settings, PREDICTING)
    if changed := [key for key in settings if key.split(".")[0] in DECODING or key in DECODING]:
        note_idle_parameters(config, *changed)
    segmenter.set_params(params=config.flat(*DECODING))
    reference, files, output = Reference.load(model), _recordings(paths), OutputFolder(out)
    videos = {name: path for name, path in files.items() if is_video(path)}
    if videos and "extract.backbone" not in trained.params:
        video = next(iter(videos.values()))
        raise UserError(f"{video}: this model was not trained on video; give a feature file")

    new = {}
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        extracted, times = (
            _extracted(videos, config, reference.fps, scratch) if videos else ({}, {})
        )
        expected = Columns(trained.width, trained.columns, trained.preparation)
        read = read_unlabelled(
            files | extracted, config.data, scratch, expected, config.run.workers
        )
        read.check_recipe(trained.params | settings)
        times = read.times | times
        if reference.fps and (untimed := [name for name in read.features if name not in times]):
            note(f"No frame rate is stated, so the run's {reference.fps:g} holds: {some(untimed)}")
            times |= dict.fromkeys(untimed, TimeAxis(reference.fps))
        decoded = segmenter.segment_features(track(read.features.values(), "Predicting"))
        for (name, features), found in zip(read.features.items(), decoded, strict=True):
            recording = SegmentedRecording(
                found.steps,
                found.confidence.astype(float).round(4).tolist(),
                times.get(name),
                **reference.expectation.judge(features, found.steps)._asdict(),
            )
            new[name] = Prediction(recording, segment_table(found), videos.get(name))
    taught = map(str, segmenter.classes_) if "labels" in trained.trained_with else ()
    learned = every_name(dict(enumerate(taught)), trained.structure.steps)
    with output.locked():
        return write_predictions(output, new, model, learned, reference, config)
