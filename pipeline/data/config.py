"""The `data` section of the parameters."""

from collections.abc import Mapping
from dataclasses import dataclass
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
FPS = optional(number(1e-6, 10**6))


def _steps(value: Any) -> int | str | dict[str, int]:
    count = integer(2, MAX_STEPS)
    try:
        if isinstance(value, Mapping):
            return {str(activity): count(steps) for activity, steps in value.items()}
        return str(value) if value in ("labels", "auto") else int(count(value))
    except UserError as error:
        raise UserError(f"{error}, a map from activity to number, labels or auto") from None


@dataclass(frozen=True)
class Reading(Parameters):
    """How feature files are read, by every command."""

    fps: float | None = parameter(None, FPS)
    frames_in: str = parameter("auto", choice("auto", "rows", "columns"))
    empty_rows: str = parameter("ask", choice("ask", "skip", "fill"))
    window: int | None = parameter(None, optional(integer(4, 65536)))
    hop: int = parameter(10, integer(1))

    @property
    def samples_a_frame(self) -> int:
        return self.hop if self.window else 1


@dataclass(frozen=True)
class Data(Reading):
    name: str = parameter("demo", choice(*DATA_SETS))
    root: str | None = parameter(None, path)
    steps: int | str | dict[str, int] | None = parameter(None, optional(_steps))
    mapping: str = parameter("mapping.txt", str)
    tier: str | None = parameter(None, optional(str))
