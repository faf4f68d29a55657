"""Train a classifier from folders of clips, for the command and the DVC stages."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import fmean, median

import torch

from pipeline.classify.clips import StoredClip, store_clip
from pipeline.classify.config import EXPERIMENT, Classify
from pipeline.classify.folders import (
    fingerprint,
    for_svm,
    for_validation,
    labelled_clips,
    sided_classes,
)
from pipeline.classify.scoring import class_scores, fit_svm
from pipeline.classify.testing import stored_logits
from pipeline.classify.training import LabelledVideo, learning_rate, train_stream
from pipeline.nn.devices import find_devices
from pipeline.support.console import note
from pipeline.support.errors import UserError, some
from pipeline.support.jobs import run_jobs
from pipeline.support.model_files import MODEL_FILES
from pipeline.support.output import OutputFolder
from pipeline.tracking import Log, Tracker, tracked
from pipeline.video.streams.design import RESNETS, Design
from pipeline.video.streams.model import Classifier, load_classifier
from pipeline.video.streams.networks import StreamNetwork


def _store(video: Path, design: Design, cache: Path) -> tuple[Path, Path | str]:
    try:
        return video, store_clip(video, design, cache)
    except UserError as error:
        return video, str(error)


def _store_all(
    videos: Sequence[Path], design: Design, cache: Path, workers: int
) -> dict[Path, Path]:
    work = partial(_store, design=design, cache=cache)
    results = dict(run_jobs(work, list(dict.fromkeys(videos)), "Reading clips", workers))
    if errors := sorted(result for result in results.values() if isinstance(result, str)):
        more = f" ({len(errors) - 1} more cannot be read)" if len(errors) > 1 else ""
        raise UserError(errors[0] + more)
    return {video: Path(file) for video, file in results.items()}


def starting_point(config: Classify) -> tuple[Design, Classifier | None]:
    """A model that is fine-tuned keeps its design, but for the values that the user changed."""
    if config.train.weights is None:
        return config.model.completed(), None
    start = load_classifier(Path(config.train.weights))
    changed = dict(config.model.flat().items() - Design().flat().items())
    return start.design.updated(changed).completed(), start


def _new_stream(
    design: Design, name: str, classes: list[int], config: Classify, start: Classifier | None
) -> StreamNetwork:
    stream = StreamNetwork(design, name, classes, config.train.dropout, imagenet=start is None)
    if start:
        try:
            stream.trunk.load_state_dict(start.streams[name].trunk.state_dict())
        except (KeyError, RuntimeError):
            raise UserError(
                f"train.weights={config.train.weights} has no {name} stream of this shape; "
                "leave the model.* keys at their defaults"
            ) from None
    elif config.train.layers == "head" and design.network(name) not in RESNETS:
        raise UserError(
            f"train.layers=head would leave {design.network(name)} with random weights; "
            "set train.weights, or train all layers"
        )
    return stream


def _accuracy(classifier: Classifier, examples: Sequence[LabelledVideo], config: Classify) -> float:
    hits = []
    for example in examples:
        logits = stored_logits(classifier, example.file, config, example.task)
        svm = None if example.task else classifier.svm
        *_, scores = class_scores(logits, classifier.design.family, svm).values()
        hits.append(scores.argmax() == example.label)
    return 100 * fmean(hits)


def _clip_seconds(examples: Sequence[LabelledVideo], design: Design) -> list[float]:
    seconds = []
    for example in examples:
        with StoredClip(example.file) as clip:
            seconds.append(clip.frames / design.fps)
    return [median(seconds), max(seconds)]


def train_classifier(
    folders: Sequence[Path],
    exclude: Sequence[str],
    config: Classify,
    cache: Path,
    log: Log,
) -> Classifier:
    """Each folder is a task with a head of its own. Clips that match `exclude` are left out."""
    clips = [labelled_clips(folder, exclude, wanted=False) for folder in folders]
    tasks = {f.resolve().name: sorted(set(c.values())) for f, c in zip(folders, clips, strict=True)}
    if len(tasks) < len(folders):
        raise UserError("two folders of clips have the same name, which names the task; rename one")
    for folder, classes in zip(folders, tasks.values(), strict=True):
        if len(classes) < 2:
            raise UserError(f"{folder} has clips of one class; give at least two subfolders")
    sided = sided_classes(name for classes in tasks.values() for name in classes)
    if sided and config.model.flip is None:
        config = config.updated({"model.flip": False})
    workers = config.run.workers
    design, start = starting_point(config)
    if config.train.svm_share and design.streams != "both":
        raise UserError("train.svm_share fuses two streams; set model.streams=both")
    device = find_devices(config.train.device)[0]
    share = config.train.validation_share
    checking = {video for task in clips for video in for_validation(task, share, config.seed)}
    rest = {video: label for video, label in clips[0].items() if video not in checking}
    fusing = set(for_svm(rest, config.train.svm_share, config.seed))
    log.params |= design.flat(prefix="model.") | {"train.lr": learning_rate(config.train)}
    counts, streams = list(map(len, tasks.values())), {}
    for name in design.stream_names:
        torch.manual_seed(config.seed)
        streams[name] = _new_stream(design, name, counts, config, start).to(device)

    files = _store_all([video for task in clips for video in task], design, cache, workers)
    examples: list[LabelledVideo] = []
    validation: list[LabelledVideo] = []
    fusion: list[LabelledVideo] = []
    for task, classes in enumerate(tasks.values()):
        for video, label in clips[task].items():
            part = validation if video in checking else fusion if video in fusing else examples
            part.append(LabelledVideo(files[video], task, classes.index(label)))
    note(f"Training on {len(examples)} clips, and validating on {len(validation)}")
    if sided and not design.flip:
        note(f"Clips are not mirrored, since that would change their class: {some(sided)}")
    for name, stream in streams.items():
        torch.manual_seed(config.seed)
        alone = partial(_accuracy, Classifier(design, {name: stream}, tasks), validation, config)
        validate = alone if validation else None
        curves = train_stream(stream, examples, config.train, config.seed, workers, validate)
        log.curves |= {f"{kind}/{name}": own for kind, own in curves._asdict().items() if own}
    log.metrics |= {"clips": len(examples), "validation_clips": len(validation)}

    seen = sorted({*map(fingerprint, files.keys() - checking), *(start.seen if start else [])})
    classifier = Classifier(design, streams, tasks, None, seen, _clip_seconds(examples, design))
    if fusion:
        logits = [stored_logits(classifier, example.file, config, 0) for example in fusion]
        classifier.svm = fit_svm(logits, [example.label for example in fusion], config.seed)
    if validation:
        accuracy = log.metrics["validation_accuracy"] = _accuracy(classifier, validation, config)
        note(f"The model gets {accuracy:.0f}% of the {len(validation)} validation clips right")
    return classifier


def train_files(
    folders: Sequence[Path],
    exclude: Sequence[str],
    out: Path,
    config: Classify,
    tracker: Tracker | None,
    cache: Path | None = None,
) -> None:
    """Write a model to `out`. Frames and flow are kept in `cache`, by default within `out`."""
    output = OutputFolder(out, *folders)
    output.check_replaceable(MODEL_FILES)
    params = config.flat() | {"clips": ", ".join(map(str, folders)), "exclude": exclude}
    with output.locked(), tracked(tracker, EXPERIMENT, "train", params) as log:
        cache = cache or output.private / "clips"
        output.write(train_classifier(folders, exclude, config, cache, log).files())
        log.artifacts += [out / name for name in MODEL_FILES]
