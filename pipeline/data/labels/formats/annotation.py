"""What every annotation format is read into."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

Span = tuple[float, float, str]  # start, stop (excluded), label


@dataclass(frozen=True)
class Annotation:
    """The labels of one recording."""

    spans: list[Span]
    in_seconds: bool = False
    recording: str | None = None  # where the file's content names them
    activity: str | None = None

    @property
    def length(self) -> int | None:
        """The recording's frames, if the labels claim to cover them all."""
        stops = [0, *(stop for _, stop, _ in self.spans)]
        gapless = all(span[0] == stop for span, stop in zip(self.spans, stops, strict=False))
        return int(stops[-1]) if gapless and not self.in_seconds else None


def from_frames(labels: Iterable[str]) -> Annotation:
    spans: list[Span] = []
    start = 0
    for label, run in groupby(labels):
        stop = start + len(list(run))
        spans.append((start, stop, label.strip()))
        start = stop
    return Annotation(spans)
