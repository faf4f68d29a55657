"""extraction.json: how the features of a data folder were made from video."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from pipeline.data.time_axis import TimeAxis
from pipeline.support.errors import reading
from pipeline.support.files import json_text, read_json

INDEX = "extraction.json"


@dataclass(frozen=True)
class Source:
    """The video behind one recording."""

    frames: int
    fps: float  # rows of features a second
    video: str
    key: str = ""  # a hash of the video, the settings and the code
    times: dict[str, Any] | None = None  # the rows' `TimeAxis`, where the frame rate varies

    @property
    def axis(self) -> TimeAxis:
        return TimeAxis.from_json(self.times) if self.times else TimeAxis(self.fps)


@dataclass
class Extraction:
    settings: dict[str, Any] = field(default_factory=dict)
    recordings: dict[str, Source] = field(default_factory=dict)  # by [<activity>/]<recording>

    @classmethod
    def read(cls, root: Path) -> Self:
        """Empty where the folder has no index."""
        if not (root / INDEX).exists():
            return cls()
        stored = read_json(root / INDEX)
        with reading(root / INDEX, "move it away and extract the videos again"):
            sources = {name: Source(**entry) for name, entry in stored["recordings"].items()}
            return cls(dict(stored["settings"]), sources)

    def to_bytes(self) -> bytes:
        recordings = {name: asdict(self.recordings[name]) for name in sorted(self.recordings)}
        index = {"settings": self.settings, "recordings": recordings}
        return json_text(index).encode()


def find_sources(files: Iterable[Path]) -> tuple[dict[Path, Source], dict[str, Any]]:
    """The video of each feature file that was extracted, and the `extract.*` parameters."""
    files, sources, params = list(files), {}, {}
    indexes: dict[Path, Extraction] = {}
    homes = {folder: folder.resolve() for folder in {file.parent for file in files}}
    for file in files:
        home = homes[file.parent]
        for features, prefix in ((home, ""), (home.parent, f"{home.name}/")):
            if features.name != "features":
                continue
            if features not in indexes:
                indexes[features] = Extraction.read(features.parent)
            if source := indexes[features].recordings.get(prefix + file.stem):
                sources[file], params = source, indexes[features].settings
    return sources, {f"extract.{key}": value for key, value in params.items()}
