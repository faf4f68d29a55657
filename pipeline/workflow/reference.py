"""What a model keeps of its training set, so that new recordings can be judged against it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import median
from typing import Any, Self

from safetensors.numpy import load_file

from pipeline.analysis.expectation import Expectation
from pipeline.analysis.study import SegmentedRecording
from pipeline.data.time_axis import TimeAxis, Times
from pipeline.segments import Floats, Segments
from pipeline.support.errors import UserError, reading
from pipeline.support.files import read_json, write_bytes, write_json
from pipeline.support.model_files import array_bytes

FORMAT = 2  # 1 has no course
DESCRIPTION, ARRAYS = "reference.json", "reference.safetensors"


@dataclass(frozen=True)
class Reference:
    activity: str
    recordings: dict[str, SegmentedRecording] = field(default_factory=dict)
    expectation: Expectation = field(default_factory=Expectation)
    warnings: Sequence[str] = ()  # what training said of itself
    conclusions: Sequence[str] = ()

    @property
    def fps(self) -> float | None:
        """The training recordings' frame rate, if they had about the same."""
        rates = [r.axis.fps for r in self.recordings.values() if r.axis]
        return median(rates) if rates and max(rates) < 1.01 * min(rates) else None

    @classmethod
    def load(cls, folder: Path) -> Self:
        """It is empty for a model that no run of this version wrote."""
        if not (folder / DESCRIPTION).exists():
            return cls(folder.resolve().name)
        stored = read_json(folder / DESCRIPTION, "copy the model again")
        with reading(folder / DESCRIPTION, "copy the model again"):
            if stored["format"] > FORMAT:
                raise UserError(f"has format {stored['format']}; upgrade this package")
            recordings = {
                name: SegmentedRecording.from_json(own, own["fps"] and TimeAxis(own["fps"]))
                for name, own in stored["recordings"].items()
            }
        with reading(folder / ARRAYS, "copy the model again"):
            expectation = Expectation.from_arrays(load_file(folder / ARRAYS))
        said = stored["warnings"], stored["conclusions"]
        return cls(stored["activity"], recordings, expectation, *said)


def save_reference(
    folder: Path,
    decoded: Mapping[str, Mapping[str, Any]],
    features: Sequence[Floats],
    times: Times,
    history: Mapping[str, Any],
) -> dict[str, list[dict[str, Any]]]:
    """Beside the model in `folder`. `decoded` has each recording's stops, values and confidence.

    Returns each recording's departures from the course, if they share one.
    """
    frames = dict(zip(decoded, features, strict=True))
    segments = {name: Segments.from_json(dict(own)) for name, own in decoded.items()}
    kept_out = set(history.get("test", ()))
    training = [name for name in decoded if name not in kept_out]
    expectation, of_training = Expectation.fit(
        [frames[name] for name in training], [segments[name] for name in training], history["steps"]
    )
    found = dict(zip(training, of_training, strict=True))
    for name in kept_out & frames.keys():
        found[name] = expectation.judge(frames[name], segments[name]).departures
    departures = {name: list(map(asdict, own)) for name, own in found.items() if own is not None}
    recordings = {
        name: {key: decoded[name][key] for key in ("stops", "values", "confidence")}
        | {"fps": times[name].fps if name in times else None, "departures": departures.get(name)}
        for name in training
    }
    said = {key: history.get(key, []) for key in ("warnings", "conclusions")}
    described = {"format": FORMAT, "activity": folder.name, **said, "recordings": recordings}
    write_json(folder / DESCRIPTION, described, None)
    write_bytes(folder / ARRAYS, array_bytes(expectation.to_arrays()))
    return departures
