"""What training takes from the data before it starts: the stride, the updates and the scaling."""

from collections import Counter
from collections.abc import Collection, Sequence
from statistics import median_low

import numpy as np

from pipeline.localization.config import MAX_STRIDE, USUAL_UPDATES, LocalizeConfig, Network
from pipeline.localization.examples import Example, RecordingFeatures
from pipeline.localization.negatives import frame_change, still_frames
from pipeline.localization.training import Modality
from pipeline.segments import Floats
from pipeline.support.errors import UserError

SNIPPETS_A_SECOND = 2  # about the paper's
FEWEST_SNIPPETS = 64  # that the chosen stride leaves of a typical recording
FEWEST_EPOCHS, MOST_EPOCHS = 50, 160
ENOUGH_DRAWS = 40_000  # of the rarest label; a set that gives as many needs no more epochs
MAX_VALUES = 2**28  # that the layers hold for one recording


def usual_fps(recordings: Sequence[RecordingFeatures]) -> float | None:
    rates = [recording.fps for recording in recordings if recording.fps]
    return median_low(rates) if rates else None


def choose_stride(recordings: Sequence[RecordingFeatures]) -> int:
    by_rate = int((usual_fps(recordings) or 0) / SNIPPETS_A_SECOND + 0.5)
    by_length = median_low(len(r.features) for r in recordings) // FEWEST_SNIPPETS
    return max(1, min(by_rate, by_length, MAX_STRIDE))


def choose_updates(tags: Sequence[Collection[str]], batch: int) -> int:
    """A small set must not be learnt by heart, nor a label of a large one barely seen."""
    epoch = max(1, len(tags) / batch)
    rarest = min(Counter(label for own in tags for label in own).values())
    fewest = min(FEWEST_EPOCHS, max(1, ENOUGH_DRAWS / rarest))
    return round(min(max(USUAL_UPDATES, fewest * epoch), MOST_EPOCHS * epoch))


def check_size(recording: RecordingFeatures, labels: int, config: LocalizeConfig) -> None:
    model, (frames, width) = config.model, recording.features.shape
    held = width + 4 * model.embedding + model.branches * (model.hidden + labels + 1)
    if frames // config.stride > MAX_VALUES // held:
        raise UserError(
            f"{recording.name} has {frames // config.stride:,} snippets, past this model's limit "
            f"of {MAX_VALUES // held:,}; split it, or train with a larger model.stride"
        )


def statistics(recordings: Sequence[RecordingFeatures]) -> tuple[Floats, Floats]:
    """Each feature's mean and standard deviation, one recording in memory at a time."""
    frames = sum(len(r.features) for r in recordings)
    mean = np.sum([r.features.sum(axis=0, dtype=float) for r in recordings], axis=0) / frames
    squares = np.sum([np.square(r.features - mean).sum(axis=0) for r in recordings], axis=0)
    scale = np.sqrt(squares / frames).astype(np.float32)
    return mean.astype(np.float32), np.where(scale > 1e-7 * np.abs(mean), scale, np.float32(1))


def modalities(mean: Floats, scale: Floats, model: Network) -> list[Modality]:
    if model.fusion != "early" and not 0 < (model.split or 0) < len(mean):
        raise UserError(
            f"model.fusion={model.fusion} needs two streams; set model.split to how many of the "
            f"{len(mean)} features belong to the first"
        )
    first, second = slice(model.split), slice(model.split, None)
    parts = {"early": [slice(None)], "late": [first, second], "first": [first], "second": [second]}
    return [Modality(part, mean[part], scale[part]) for part in parts[model.fusion]]


def hard_negatives(
    recordings: Sequence[RecordingFeatures], scale: Floats, label: int
) -> list[Example]:
    negatives = []
    for r in recordings:
        motion = frame_change(r.features, scale) if r.motion is None else r.motion
        if len(frames := still_frames(motion, r.fps)):
            negatives.append(Example(r.features, [label], frames))
    return negatives
