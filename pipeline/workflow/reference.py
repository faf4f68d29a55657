"""What a model keeps of its training set, so that new recordings can be judged against it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any, Self

from safetensors.numpy import load_file

from pipeline.analysis.familiarity import Familiarity
from pipeline.analysis.study import SegmentedRecording
from pipeline.data.time_axis import TimeAxis, Times
from pipeline.segments import Floats, Segments
from pipeline.support.errors import UserError, reading
from pipeline.support.files import read_json, write_bytes, write_json
from pipeline.support.model_files import array_bytes

FORMAT = 1
DESCRIPTION, ARRAYS = "reference.json", "reference.safetensors"


@dataclass(frozen=True)
class Reference:
    activity: str
    recordings: dict[str, SegmentedRecording] = field(default_factory=dict)
    familiarity: Familiarity | None = None
    warnings: Sequence[str] = ()  # what training said of itself
    conclusions: Sequence[str] = ()

    @property
    def fps(self) -> float | None:
        """The training recordings' frame rate, if they had about the same."""
        rates = [r.axis.fps for r in self.recordings.values() if r.axis]
        return median(rates) if rates and max(rates) < 1.01 * min(rates) else None

    def failed_checks(self, features: Floats, segments: Segments) -> list[str]:
        return self.familiarity.failed_checks(features, segments) if self.familiarity else []

    @classmethod
    def load(cls, folder: Path) -> Self:
        """It is empty for a model that no run of this version wrote."""
        if not (folder / DESCRIPTION).exists():
            return cls(folder.resolve().name)
        stored = read_json(folder / DESCRIPTION, "copy the model again")
        with reading(folder / DESCRIPTION, "copy the model again"):
            if stored["format"] != FORMAT:
                raise UserError(f"has format {stored['format']}; upgrade this package")
            recordings = {
                name: SegmentedRecording(
                    Segments.from_json(own), own["confidence"], own["fps"] and TimeAxis(own["fps"])
                )
                for name, own in stored["recordings"].items()
            }
        with reading(folder / ARRAYS, "copy the model again"):
            arrays = load_file(folder / ARRAYS)
            familiarity = Familiarity(**arrays) if arrays else None
        said = stored["warnings"], stored["conclusions"]
        return cls(stored["activity"], recordings, familiarity, *said)


def save_reference(
    folder: Path,
    decoded: Mapping[str, Mapping[str, Any]],
    features: Sequence[Floats],
    times: Times,
    history: Mapping[str, Any],
) -> None:
    """Beside the model in `folder`. `decoded` has each recording's stops, values and confidence."""
    kept_out = set(history.get("test", ()))
    features = [own for name, own in zip(decoded, features, strict=True) if name not in kept_out]
    decoded = {name: own for name, own in decoded.items() if name not in kept_out}
    segments = [Segments.from_json(dict(own)) for own in decoded.values()]
    familiarity = Familiarity.fit(features, segments, history["steps"])
    recordings = {
        name: {key: own[key] for key in ("stops", "values", "confidence")}
        | {"fps": times[name].fps if name in times else None}
        for name, own in decoded.items()
    }
    said = {key: history.get(key, []) for key in ("warnings", "conclusions")}
    described = {"format": FORMAT, "activity": folder.name, **said, "recordings": recordings}
    write_json(folder / DESCRIPTION, described, None)
    write_bytes(folder / ARRAYS, array_bytes(vars(familiarity) if familiarity else {}))
