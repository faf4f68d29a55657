"""Read `data.groups`: each recording's group, and perhaps its subject."""

import unicodedata
from collections.abc import Collection, Mapping
from pathlib import Path

from pipeline.analysis.groups import Member
from pipeline.data.recording_names import RECORDING_COLUMN, resolve
from pipeline.data.rows import read_rows, text_in, tidy
from pipeline.support.console import note
from pipeline.support.errors import UserError, reading, some

COLUMNS = {
    "recording": (*RECORDING_COLUMN, "trial", "name"),
    "group": ("group", "condition", "cohort"),
    "subject": ("subject", "subjectid", "participant", "participantid", "person", "animal"),
    "activity": ("activity",),
}
CURE = "give a table with the columns recording, group and, if you have it, subject"
MOST_GROUPS = 20
Members = dict[str, dict[str, Member]]  # by activity and recording


def read_groups(path: Path) -> list[tuple[str | None, str, Member]]:
    """(activity, recording, member) as written. A row without a group is left out."""
    spellings: dict[tuple[str, str], str] = {}

    def spelt(role: str, text: str) -> str:
        """“Novice” and “novice.” are one group."""
        plain = unicodedata.normalize("NFKC", tidy(text)).casefold().rstrip(".")
        return spellings.setdefault((role, plain), tidy(text))

    entries = []
    with reading(path, CURE):
        rows = read_rows(path, COLUMNS, ["recording", "group"], CURE)
        rows = {line: row for line, row in rows.items() if row["group"]}
        by_subject = any(row.get("subject") for row in rows.values())
        for line, row in rows.items():
            subject = spelt("subject", text_in(row, "subject", line)) if by_subject else None
            member = Member(spelt("group", row["group"]), subject)
            entries.append((row.get("activity") or None, text_in(row, "recording", line), member))
        if not 1 <= (count := len({member.group for *_, member in entries})) <= MOST_GROUPS:
            raise UserError(f"has {count} groups; give some, and at most {MOST_GROUPS}")
    return entries


def members_of(path: Path, recordings: Mapping[str, Collection[str]]) -> Members:
    """The table's rows, checked against each activity's recordings."""
    entries, used = read_groups(path), set()
    members: Members = {activity: {} for activity in recordings}
    for activity, names in recordings.items():
        own = [(written, member) for home, written, member in entries if home in (None, activity)]
        found = resolve((written for written, _ in own), [f"{activity}/{name}" for name in names])
        found |= resolve({written for written, _ in own} & set(names), names)
        for written, member in own:
            if written in found:
                used.add(written)
                name = found[written].removeprefix(f"{activity}/")
                if members[activity].setdefault(name, member) != member:
                    raise UserError(f"{path}: {name} has two groups or subjects; remove one row")
    every = [(name, name in members[a]) for a, names in recordings.items() for name in names]
    if not used:
        raise UserError(f"{path} names none of the recordings, such as {every[0][0]}; {CURE}")
    if unknown := [written for _, written, _ in entries if written not in used]:
        note(f"{path.name} names recordings that are not here: {some(unknown)}")
    if outside := [name for name, grouped in every if not grouped]:
        note(f"In no group, and so not compared: {some(outside)}")
    return members
