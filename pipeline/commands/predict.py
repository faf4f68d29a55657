"""Label new recordings with a saved model."""

from pathlib import Path
from tempfile import TemporaryDirectory

from pipeline.commands.finished_run import RATES, predicted_rates
from pipeline.config import Config
from pipeline.data.config import Data
from pipeline.data.features.table import Columns
from pipeline.data.features.unlabelled import read_unlabelled
from pipeline.data.layout import SUFFIXES, find_layout
from pipeline.nn.devices import find_devices
from pipeline.segmentation.decoding.decoders import PARAMS
from pipeline.segmentation.decoding.tables import segment_table
from pipeline.segmentation.segmenter import Segmenter
from pipeline.support.console import track
from pipeline.support.errors import UserError
from pipeline.support.files import write_json
from pipeline.support.output import OutputFolder
from pipeline.support.threads import one_thread
from pipeline.video.files import find_videos, is_video, require_extra

PREDICTING = (
    *("decode.method", "decode.background", "fifa", "asot"),
    *("data.fps", "data.frames_in", "data.empty_rows", "data.window", "data.hop"),
    *("extract", "train.device", "run.jobs"),
)


def _recordings(paths: list[Path]) -> dict[str, Path]:
    recordings: dict[str, Path] = {}
    for given in paths:
        files = [given]
        if given.is_dir():
            layout = find_layout(given, Data().mapping)
            if layout.problems:
                raise UserError(layout.problems[0])
            groups = *layout.recordings.values(), find_videos(given)
            files = [path for group in groups for path in group.values()]
        if not files:
            raise UserError(f"{given} holds no recordings; give {', '.join(SUFFIXES)} files")
        for path in files:
            if recordings.setdefault(path.stem, path) != path:
                raise UserError(
                    f"{recordings[path.stem]} and {path} would both be {path.stem}.csv; rename one"
                )
    return recordings


def _extracted(
    videos: dict[str, Path], config: Config, scratch: Path
) -> tuple[dict[str, Path], dict[str, float]]:
    """Each video's file of features, made as they were for training, and its frame rate."""
    require_extra()
    from pipeline.video.features import Extractor

    extractor = Extractor(config.extract, find_devices(config.train.device)[0])
    files: dict[str, Path] = {}
    rates = {}
    for name, video in track(videos.items(), "Extracting"):
        folder = scratch / str(len(files))
        folder.mkdir()
        with one_thread():
            timing = extractor.write(video, folder, config.run.workers)
        rates[name] = timing.fps / config.data.samples_a_frame
        files[name] = folder / "features.npy"
    return files, rates


def predict_files(model: Path, paths: list[Path], out: Path, settings: dict[str, object]) -> int:
    segmenter = Segmenter.load(model)
    trained, config = segmenter.model_, segmenter.config.adjusted(settings, PREDICTING)
    segmenter.set_params(params=config.flat(*PARAMS))  # without the windows, which reading makes
    files, output = _recordings(paths), OutputFolder(out)
    videos = {name: path for name, path in files.items() if is_video(path)}
    if videos and "extract.backbone" not in trained.params:
        video = next(iter(videos.values()))
        raise UserError(f"{video}: this model was not trained on video; give a feature file")
    with TemporaryDirectory() as folder:
        extracted, rates = _extracted(videos, config, Path(folder)) if videos else ({}, {})
        files |= extracted
        expected = Columns(trained.width, trained.columns)
        read = read_unlabelled(files, config.data, Path(folder), expected, config.run.workers)
        decoded = segmenter.segment_each(track(read.features.values(), "Predicting"))
        tables = {
            f"{name}.csv": segment_table(result).encode()
            for name, result in zip(read.features, decoded, strict=True)
        }
    with output.locked():
        output.write(tables)
        earlier = {name: fps for name, fps in predicted_rates(out).items() if name not in files}
        write_json(out / RATES, earlier | read.fps | rates, None)
    return len(tables)
