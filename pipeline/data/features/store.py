"""The prepared features of one activity: one memory-mapped array and an index."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from pipeline.data.features.table import Columns
from pipeline.segments import Floats
from pipeline.support.errors import reading
from pipeline.support.files import read_json, whole, write_json


@dataclass(frozen=True)
class FeatureStore:
    folder: Path
    recordings: list[str]
    frames: list[int]
    dtypes: list[str]
    width: int
    columns: list[str] | None
    digest: str
    preparation: dict[str, Any] = field(default_factory=dict)  # see `Columns`

    @classmethod
    def open(cls, folder: Path) -> Self:
        return cls(folder, **read_json(folder / "index.json"))

    @cached_property
    def _offsets(self) -> Sequence[int]:
        sizes = [
            n * self.width * np.dtype(t).itemsize
            for n, t in zip(self.frames, self.dtypes, strict=True)
        ]
        return [0, *np.cumsum(sizes).tolist()]

    def is_whole(self) -> bool:
        return (self.folder / "features.bin").stat().st_size == self._offsets[-1]

    def sequences(self) -> list[Floats]:
        """Read-only views, in the order of `recordings`."""
        path = self.folder / "features.bin"
        with reading(path, "delete its folder and run again"):
            raw = np.asarray(np.memmap(path, mode="r", shape=self._offsets[-1]))
        parts = np.split(raw, self._offsets[1:-1])
        return [p.view(t).reshape(-1, self.width) for p, t in zip(parts, self.dtypes, strict=True)]


def write_store(
    folder: Path, recordings: Iterable[tuple[str, Floats]], columns: Callable[[], Columns] | None
) -> None:
    """Holds one recording in memory at a time. `columns` is asked once all are written."""
    names, frames, dtypes, width, content = [], [], [], 0, hashlib.sha256()
    with whole(folder) as partial:
        partial.mkdir()
        with (partial / "features.bin").open("wb") as file:
            for name, features in recordings:
                file.write(features.data)
                content.update(f"{features.shape}{features.dtype}".encode())
                content.update(features.data)
                names.append(name)
                frames.append(len(features))
                dtypes.append(features.dtype.name)
                width = features.shape[1]
        index: dict[str, Any] = {
            "recordings": names,
            "frames": frames,
            "dtypes": dtypes,
            "width": width,
        }
        described = columns() if columns else Columns(width)
        index |= {"columns": described.names, "preparation": described.preparation}
        write_json(partial / "index.json", index | {"digest": content.hexdigest()}, None)
