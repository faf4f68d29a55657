"""BORIS: aggregated events, and tabular events with a row for each START and STOP."""

import re

from pipeline.data.labels.formats.annotation import Annotation, Choice, Span, read_time
from pipeline.data.labels.formats.label_table import LabelTable
from pipeline.data.text_layout import split_line
from pipeline.support.errors import UserError

NO_SUBJECT = ("", "no focal subject")


def recognises(table: LabelTable) -> bool:
    if table.has("label", "start_seconds", "stop_seconds"):
        return table.has("status") or "observationid" in table.header.names
    timed = table.has("label", "status", "at_time") or table.has("label", "status", "at_seconds")
    return timed and table.cells("status")[0].upper() in ("START", "STOP", "POINT")


def _of_subject(table: LabelTable, choice: Choice) -> LabelTable:
    subjects = sorted(set(table.cells("subject")))
    named = [subject for subject in subjects if subject.casefold() not in NO_SUBJECT]
    wanted = [own.strip().casefold() for own in (choice.subject or "").split(",")]
    chosen = [own for own in named if not choice.subject or own.casefold() in wanted]
    if named and len(chosen) != 1:
        raise UserError(f"set data.subject to one of its subjects ({', '.join(named)})")
    return table.where("subject", chosen[0]) if choice.subject and named else table


def _aggregated(table: LabelTable, labels: list[str]) -> list[Span]:
    spans: list[Span] = []
    cells = zip(table.cells("stop_seconds"), table.cells("status"), table.rows, strict=True)
    for start, label, (text, kind, row) in zip(
        table.times("start_seconds"), labels, cells, strict=True
    ):
        stop = start if kind.upper() == "POINT" else read_time(text)
        if stop is None:
            raise UserError(f"line {row[0]} has {text!r} as its stop; give a time in seconds")
        spans.append((start, stop, label))
    return spans


def _tabular(table: LabelTable, labels: list[str]) -> list[Span]:
    spans: list[Span] = []
    begun: dict[str, float] = {}
    times = table.times("at_time" if table.has("at_time") else "at_seconds")
    kinds = (kind.upper() for kind in table.cells("status"))
    # At one time, a state stops before the next starts.
    for time, starts, kind, label in sorted(
        (time, kind != "STOP", kind, label)
        for time, kind, label in zip(times, kinds, labels, strict=True)
    ):
        if kind == "POINT":
            spans.append((time, time, label))
        elif starts == (label in begun):
            raise UserError(f"{label!r} has an unpaired {kind} at {time:g} s; mend it in BORIS")
        elif starts:
            begun[label] = time
        else:
            spans.append((begun.pop(label), time, label))
    if begun:
        label, time = next(iter(begun.items()))
        raise UserError(f"{label!r} has an unpaired START at {time:g} s; mend it in BORIS")
    return spans


def _above(table: LabelTable, pattern: str) -> str:
    """Before version 8, tabular events describe their observation above the header."""
    rows = (split_line(line, table.header.separator) for line in table.preamble)
    return next((r[1] for r in rows if len(r) > 1 and re.match(pattern, r[0], re.IGNORECASE)), "")


def read(table: LabelTable, choice: Choice) -> list[Annotation]:
    annotations = []
    for (observation,), rows in table.by_recording("recording"):
        rows = _of_subject(rows, choice)
        if choice.tier and (own := rows.where("category", choice.tier)).rows:
            rows = own
        labels = rows.cells(rows.label_column(choice))
        spans = (_aggregated if rows.has("start_seconds") else _tabular)(rows, labels)
        # BORIS adds the observation's offset to the time of the media.
        offset = read_time(rows.cells("offset")[0] or _above(rows, "time offset")) or 0
        media = {re.sub(r"^player #\d+:\s*", "", path, flags=re.I) for path in rows.cells("media")}
        filmed = media.pop() if len(media) == 1 else ""
        names = observation or _above(rows, "observation id"), filmed
        annotations.append(
            Annotation(
                sorted((start - offset, stop - offset, label) for start, stop, label in spans),
                in_seconds=True,
                recordings=tuple(filter(None, names)),
            )
        )
    return annotations
