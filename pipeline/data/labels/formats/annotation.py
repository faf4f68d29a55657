"""What every annotation format is read into."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import groupby, pairwise

from pipeline.support.errors import UserError

Span = tuple[float, float, str]  # start, stop (excluded), label; a point stops where it starts
STEP_TIER = "steps"
DECIMAL = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d\d?)?")
CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d\d(?:[.,]\d*)?)")


@dataclass(frozen=True)
class Choice:
    """What the user picks where a file holds more than one set of labels."""

    tier: str | None = None  # or column
    subject: str | None = None


@dataclass(frozen=True)
class Annotation:
    """The labels of one recording. An empty label marks nothing."""

    spans: list[Span]
    in_seconds: bool = False
    unit_stated: bool = True  # or else the recording's length, or the user, may correct it
    complete: bool = False  # the labels claim to cover the whole recording
    only_if_exact: bool = False  # a reading that needs exactly the recording's length
    first_frame: int = 0  # the file's own number for frame 0
    overlapping: bool = False  # by the format's design; a later segment then takes over
    in_frames: "Annotation | None" = None  # the same, for a recording without a clock
    recordings: tuple[str, ...] = ()  # the names that the content gives it, the surest first
    media: tuple[str, ...] = ()  # further names, less sure than the file's own
    activity: str | None = None
    note: str = ""

    @property
    def length(self) -> int | None:
        """The frames that the labels cover, if they do so without a gap."""
        stops = [0, *(stop for _, stop, _ in self.spans)]
        gapless = all(span[0] == stop for span, stop in zip(self.spans, stops, strict=False))
        return int(stops[-1]) if gapless and not self.in_seconds and stops[-1] < 2**53 else None


def from_frames(labels: Iterable[str]) -> Annotation:
    spans: list[Span] = []
    start = 0
    for label, run in groupby(labels):
        stop = start + len(list(run))
        spans.append((start, stop, label.strip()))
        start = stop
    return Annotation(spans, complete=True)


def from_numbers(spans: list[Span], inclusive: bool = False) -> Annotation:
    """For starts and stops without a unit. Fractions are seconds; whole numbers may be either."""
    spans = sorted(spans)
    if not all(float(time).is_integer() for span in spans for time in span[:2]):
        return Annotation(spans, in_seconds=True, unit_stated=False)
    gaps = [b[0] - a[1] for a, b in pairwise(spans) if a[0] < a[1] and b[0] < b[1]]
    if 0 in gaps or not (inclusive or 2 * gaps.count(1) > len(gaps)):
        return Annotation(spans, unit_stated=False)
    # No segment starts where one stops, so stops are included.
    first = int(spans[0][0] == 1 or (inclusive and spans[0][0] > 0))
    shifted = [(start - first, stop + 1 - first, label) for start, stop, label in spans]
    return Annotation(shifted, unit_stated=False, first_frame=first)


def read_time(text: str) -> float | None:
    """A plain number, or the seconds in hh:mm:ss or an ISO date."""
    if DECIMAL.fullmatch(text := text.replace("−", "-")):
        return float(text.replace(",", "."))
    if match := CLOCK.fullmatch(text):
        return 3600 * int(match[1] or 0) + 60 * int(match[2]) + float(match[3].replace(",", "."))
    if not re.match(r"\d{4}-\d\d-\d\d[ T]\d", text):
        return None
    try:
        date = datetime.fromisoformat(text)
    except ValueError:
        return None
    return (date if date.tzinfo else date.replace(tzinfo=UTC)).timestamp()


def choose_tier(filled: Collection[str], tier: str | None, usual: Collection[str] = ()) -> str:
    """The tier asked for, the one named `steps`, or the only one (of the `usual` kind)."""
    by_name = {name.casefold(): name for name in filled}
    if chosen := tier if tier in filled else by_name.get((tier or STEP_TIER).casefold()):
        return chosen
    if not tier and len(only := usual or filled) == 1:
        return next(iter(only))
    if not filled:
        raise UserError("holds no annotations; remove it or add the labels")
    raise UserError(f"set data.tier to one of its tiers ({', '.join(filled)})")
