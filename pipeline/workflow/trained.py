"""The folder that training leaves for one activity and seed."""

from collections.abc import Iterator
from pathlib import Path

from safetensors import safe_open

from pipeline.errors import reading
from pipeline.files import write_bytes
from pipeline.model import Model
from pipeline.model_files import array_bytes
from pipeline.scores import FrameScores

SCORES = "scores.safetensors"


def save_trained(folder: Path, model: Model, scores: list[FrameScores]) -> None:
    model.save(folder)
    arrays = {f"{index}.log_scores": s.log_scores for index, s in enumerate(scores)}
    arrays |= {f"{index}.codes": s.codes.astype("int16") for index, s in enumerate(scores)}
    write_bytes(folder / SCORES, array_bytes(arrays))


def load_scores(folder: Path) -> Iterator[FrameScores]:
    """One recording at a time, in the order of the feature store."""
    with reading(folder / SCORES, "train again"), safe_open(folder / SCORES, "numpy") as file:
        for index in range(len(file.keys()) // 2):
            yield FrameScores(
                file.get_tensor(f"{index}.log_scores"), file.get_tensor(f"{index}.codes")
            )
