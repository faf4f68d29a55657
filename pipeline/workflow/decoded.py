"""What decoding leaves for the later stages: one file per activity."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipeline.segments import Segments
from pipeline.support.files import read_json


@dataclass(frozen=True)
class Trial:
    """An activity's recordings as one model decoded them."""

    seed: int
    epoch: int | None  # None for the finished model
    steps: int
    recordings: dict[str, dict[str, Any]]  # stops, values and confidence

    @property
    def segments(self) -> dict[str, Segments]:
        return {name: Segments.from_json(stored) for name, stored in self.recordings.items()}


def load_trials(folder: Path) -> Iterator[tuple[str, list[Trial]]]:
    """Each activity's trials. The first is the first seed's finished model."""
    for path in sorted(folder.glob("*.json"), key=lambda path: path.stem):
        yield path.stem, [Trial(**trial) for trial in read_json(path, "delete it and run again")]
