"""Notice true labels that count time in another unit than the results."""

from collections.abc import Mapping
from pathlib import Path
from statistics import median

from pipeline.states.precision import Interval, Truth
from pipeline.support.console import note
from pipeline.support.errors import UserError

# How far into a clip its last label may end. An action alone may well end early.
LEAST_WITH_STATES, LEAST, MOST = 0.5, 0.2, 1.5


def check_units(
    file: Path, truths: Mapping[str, Truth], extents: Mapping[str, Interval], unit: str | None
) -> None:
    """`extents` holds each clip's start and stop, and `unit` is theirs if it is known."""
    reaches, times, least = [], [], LEAST
    for name in truths.keys() & extents.keys():
        truth, (start, stop) = truths[name], extents[name]
        if spans := [*truth.actions, *truth.states[1], *truth.states[2]]:
            times += [time for span in spans for time in span]
            reaches.append((max(end for _, end in spans) - start) / (stop - start))
            least = LEAST_WITH_STATES if truth.states[2] else least
    if not reaches or least < (reach := median(reaches)) < MOST:
        return
    finding = f"the labels of {file} end at {reach:.0%} of the clips' length"
    whole = all(time.is_integer() for time in times)
    if unit == "seconds" and reach > 1 and whole:
        raise UserError(
            f"{finding}: they seem to count frames and the results count seconds; "
            "give them in seconds, or pass their rate to `hvq states evaluate` as --fps"
        )
    if unit == "frames" and reach < 1 and not whole:
        raise UserError(
            f"{finding}: they count seconds and the results count frames; fit with data.fps set"
        )
    note(
        f"{finding}; check that both count seconds or both count frames, from the same start "
        "(see data.fps, and --fps of evaluate)"
    )
