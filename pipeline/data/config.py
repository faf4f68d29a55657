"""The `data` section of the parameters."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from pipeline.support.errors import UserError
from pipeline.support.parameters import (
    Parameters,
    choice,
    integer,
    number,
    optional,
    parameter,
    path,
)

MAX_STEPS = 1000
DATA_SETS = ("demo", "breakfast", "yti", "ikea", "50salads", "desktop-assembly", "hapt")
# In seconds.
TIME_UNITS = {"d": 86400, "h": 3600, "min": 60, "s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
FPS = optional(number(1e-6, 10**6))


def _steps(value: Any) -> int | str | dict[str, int]:
    count = integer(2, MAX_STEPS)
    try:
        if isinstance(value, Mapping):
            return {str(activity): count(steps) for activity, steps in value.items()}
        return str(value) if value in ("labels", "auto") else int(count(value))
    except UserError as error:
        raise UserError(f"{error}, a map from activity to number, labels or auto") from None


def _names(value: Any) -> list[str]:
    """A list, or one string with commas."""
    items = value if isinstance(value, list | tuple) else str(value).split(",")
    if not items or any(isinstance(item, Mapping | list | None) for item in items):
        raise UserError("use a list of names, such as [a, b]")
    return [str(item).strip() for item in items]


def _test(value: Any) -> list[str] | str | None:
    return _names(value) if isinstance(value, list | tuple) else path(value)


def _duration(value: Any) -> int | str:
    """Frames as a number, or seconds as text that ends in s."""
    text = str(value).strip().lower()
    try:
        if text.endswith("s"):
            return f"{number(1e-6, 10**9)(text[:-1]):.10g}s"
        return int(integer(1)(text))
    except UserError:
        raise UserError("use seconds, such as 12s, or a number of frames, such as 300") from None


@dataclass(frozen=True)
class Reading(Parameters):
    """How feature files are read, by every command."""

    fps: float | None = parameter(None, FPS)
    frames_in: str = parameter("auto", choice("auto", "rows", "columns"))
    empty_rows: str = parameter("ask", choice("ask", "skip", "fill"))
    columns: list[str] | None = parameter(None, optional(_names))
    time: str | None = parameter(None, optional(str))
    time_unit: str = parameter("auto", choice("auto", *TIME_UNITS, "frames"))
    split_by: list[str] | None = parameter(None, optional(_names))
    pose: str = parameter("auto", choice("auto", "egocentric", "raw"))
    min_confidence: float = parameter(0.5, number(0, 1))
    window: int | None = parameter(None, optional(integer(4, 65536)))
    hop: int = parameter(10, integer(1))

    @property
    def recipe(self) -> dict[str, Any]:
        return {key: getattr(self, key.removeprefix("data.")) for key in RECIPE_KEYS}

    @property
    def samples_a_frame(self) -> int:
        return self.hop if self.window else 1


@dataclass(frozen=True)
class Labelling(Reading):
    """With how label files are read."""

    labels: str | None = parameter(None, path)
    mapping: str = parameter("mapping.txt", str)
    tier: str | None = parameter(None, optional(str))
    subject: str | None = parameter(None, optional(str))
    label_unit: str = parameter("auto", choice("auto", *TIME_UNITS, "frames"))
    label_fps: float | None = parameter(None, FPS)


@dataclass(frozen=True)
class Data(Labelling):
    name: str = parameter("demo", choice(*DATA_SETS))
    root: str | None = parameter(None, path)
    steps: int | str | dict[str, int] | None = parameter(None, optional(_steps))
    step_duration: int | str | None = parameter(None, optional(_duration))
    test: list[str] | str | None = parameter(None, _test)
    groups: str | None = parameter(None, path)


def _keys(section: type[Parameters]) -> tuple[str, ...]:
    return tuple(f"data.{field.name}" for field in fields(section))


READING_KEYS = _keys(Reading)  # act wherever features are read
LABEL_KEYS = tuple(key for key in _keys(Labelling) if key not in READING_KEYS)
# A model stores these, so that new recordings are read as in training.
RECIPE_KEYS = (
    "data.columns",
    "data.time",
    "data.time_unit",
    "data.min_confidence",
    "data.window",
    "data.hop",
)
