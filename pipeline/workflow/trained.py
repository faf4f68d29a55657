"""The folder that training leaves for one activity and seed."""

from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path

from safetensors import safe_open

from pipeline.segmentation.model import Model
from pipeline.segmentation.scores import FrameScores
from pipeline.support.errors import reading
from pipeline.support.files import write_bytes
from pipeline.support.model_files import array_bytes

SCORES = "scores.safetensors"


def save_trained(folder: Path, model: Model, scores: list[FrameScores]) -> None:
    model.save(folder)
    arrays = {
        f"{index}.{name}": array.astype("int16") if name == "codes" else array
        for index, recording in enumerate(scores)
        for name, array in vars(recording).items()
        if array is not None
    }
    write_bytes(folder / SCORES, array_bytes(arrays))


def load_scores(folder: Path) -> Iterator[FrameScores]:
    """One recording at a time, in the order of the feature store."""
    with reading(folder / SCORES, "train again"), safe_open(folder / SCORES, "numpy") as file:
        keys = set(file.keys())
        for index in range(sum(key.endswith(".codes") for key in keys)):
            stored = (f.name for f in fields(FrameScores) if f"{index}.{f.name}" in keys)
            yield FrameScores(**{name: file.get_tensor(f"{index}.{name}") for name in stored})
