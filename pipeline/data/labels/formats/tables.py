"""Tables with a row per segment (EPIC-Kitchens' and ELAN's too), or a row per moment."""

from dataclasses import replace

from pipeline.data.labels.formats import label_rows
from pipeline.data.labels.formats.annotation import Annotation, Choice, choose_tier, from_numbers
from pipeline.data.labels.formats.label_table import ROLES, UNITS, LabelTable
from pipeline.data.rows import plain_name
from pipeline.support.errors import UserError, some

COLUMNS = {  # the plainest names, for the tables of other commands
    "start": ("start", "startframe"),
    "stop": ("stop", "end", "stopframe", "endframe"),
    "start_seconds": ("starts", "startseconds"),
    "stop_seconds": ("stops", "stopseconds", "ends", "endseconds"),
    "label": ROLES["label"][:7],
}


def _segments(table: LabelTable, labels: list[str], unit: str) -> Annotation | None:
    """From the columns of this unit, if the table has them."""
    start, stop, duration = (f"{end}{unit}" for end in ("start", "stop", "duration"))
    duration = duration if table.has(duration) or unit == "_frames" else "duration"
    if not table.has(start) or not (table.has(stop) or table.has(duration)):
        return None
    starts = table.times(start)
    if table.has(stop):
        stops = table.times(stop)
    else:
        stops = [round(a + b, 9) for a, b in zip(starts, table.times(duration), strict=True)]
    spans = sorted(zip(starts, stops, labels, strict=True))
    if unit not in ("", "_frames") or table.is_clocked(start):
        return Annotation(spans, True, unit_stated=unit != "_time" or table.is_clocked(start))
    inclusive = table.has(stop) and "last" in table.header.names[table.header.positions[stop]]
    counted = from_numbers(spans, inclusive)
    stated = unit == "_frames" or table.has("start_seconds")
    return replace(counted, unit_stated=stated and not counted.in_seconds)


def _annotation(table: LabelTable, choice: Choice) -> Annotation:
    ends = {role.partition("_")[0] for role in table.header.positions}
    if not ends & {"stop", "duration"} or ("at" in ends and "start" not in ends):
        return label_rows.from_table(table, choice)
    if table.has("tier"):
        table = table.where("tier", choose_tier(dict.fromkeys(table.cells("tier")), choice.tier))
    labels = table.cells(table.label_column(choice))
    units = sorted(UNITS, key=lambda unit: unit == "_frames")
    if not (found := next(filter(None, (_segments(table, labels, u) for u in units)), None)):
        raise UserError("needs both a start and a stop column, in one unit; add the missing one")
    # EPIC-Kitchens' narrations overlap, and its frames are not those of anyone's features.
    found = replace(found, overlapping="narration" in table.header.names)
    frames = _segments(table, labels, "_frames") if found.in_seconds else None
    return replace(found, in_frames=frames and replace(frames, overlapping=found.overlapping))


def read(table: LabelTable, choice: Choice) -> list[Annotation]:
    if choice.subject and table.has("subject"):
        subjects = some(sorted(set(table.cells("subject"))), 10)
        if not (table := table.where("subject", choice.subject)).rows:
            raise UserError(f"set data.subject to one of its subjects ({subjects})")
    name = "recording" if table.has("recording") else "media" if table.has("media") else "subject"
    # A column called activity holds the labels where no other does.
    labelled = table.has("label") or plain_name(choice.tier or "activity") != "activity"
    return [
        replace(
            _annotation(rows, choice),
            recordings=(recording,) if recording else (),
            activity=activity or None,
        )
        for (activity, recording), rows in table.by_recording("activity" if labelled else "", name)
    ]
