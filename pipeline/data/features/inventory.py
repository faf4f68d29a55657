"""What reading an activity's feature files showed, besides the features."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from pipeline.data.features.sampling import Sampling
from pipeline.data.time_axis import Times
from pipeline.segments import Segments
from pipeline.support.errors import some


@dataclass(frozen=True)
class ReadRecording:
    path: Path
    part: str  # its id, in a table of many recordings
    sampling: Sampling
    left_out: dict[str, str]  # the reason, by column
    steady: dict[str, Segments]  # the columns of whole numbers that change as labels do

    def to_json(self) -> dict[str, Any]:
        steady = {name: own.to_json() for name, own in self.steady.items()}
        packed = {"path": str(self.path), "sampling": self.sampling.to_json(), "steady": steady}
        return vars(self) | packed

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        steady = {name: Segments.from_json(own) for name, own in stored["steady"].items()}
        sampling = Sampling.from_json(stored["sampling"])
        return cls(Path(stored["path"]), stored["part"], sampling, stored["left_out"], steady)


@dataclass
class Inventory:
    recordings: dict[str, ReadRecording] = field(default_factory=dict)
    leaks: list[str] = field(default_factory=list)  # columns left out for repeating the labels
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def times(self) -> Times:
        return {name: t for name, own in self.recordings.items() if (t := own.sampling.times)}

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"recordings": {n: r.to_json() for n, r in self.recordings.items()}}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        recordings = {
            name: ReadRecording.from_json(own) for name, own in stored["recordings"].items()
        }
        return cls(recordings, stored["leaks"], stored["notes"], stored["problems"])


class Remarks:
    """Notes on single recordings. Each is said once, with the recordings that it applies to."""

    def __init__(self) -> None:
        self._names: dict[str, list[str]] = defaultdict(list)

    def add(self, recording: str, *texts: str) -> None:
        for text in texts:
            self._names[text].append(recording)

    def notes(self) -> list[str]:
        return [f"{text} ({some(names)})" for text, names in self._names.items()]
