"""Labelled stretches of time, true or detected."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Interval(NamedTuple):
    recording: str
    start: float
    end: float
    label: str
    confidence: float = 1.0


@dataclass
class Annotations:
    """What a file of true or detected intervals holds."""

    intervals: list[Interval] = field(default_factory=list)
    recordings: set[str] = field(default_factory=set)  # with those that hold no interval
    classes: dict[str, str] = field(default_factory=dict)  # labels by id, where there is a list
