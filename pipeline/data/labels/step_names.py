"""Read a file of step names."""

import re
from pathlib import Path

import yaml

from pipeline.data.rows import check_roles, find_table, tidy, whole_number
from pipeline.support.errors import UserError, reading
from pipeline.support.files import read_text

COLUMNS = {"step": ("step", "id"), "name": ("name", "label"), "activity": ("activity",)}
CURE = "give a table with the columns step and name, and activity if there are several"


def _entries(path: Path) -> list[tuple[str | None, str, str]]:
    """(activity, step, name) as written."""
    text = read_text(path)
    if path.suffix.lower() in (".yaml", ".yml", ".json"):
        document = yaml.load(text, yaml.BaseLoader)  # every scalar stays text: "no" is a name
        nested = {key: value for key, value in document.items() if isinstance(value, dict)}
        return [
            (a, step, name)
            for a, names in (nested or {None: document}).items()
            for step, name in names.items()
        ]
    lines = text.splitlines()
    if (table := find_table(lines, COLUMNS, needed="step")) is not None:
        rows = check_roles(table, ["name"], CURE).values()
        return [(row.get("activity") or None, row["step"], row["name"]) for row in rows]
    pairs = (re.split(r"[\s,;:]+", line.strip(), maxsplit=1) for line in lines if line.strip())
    return [(None, step, name) for step, name in pairs]


def read_names(path: Path) -> dict[str | None, dict[int, str]]:
    """Names by activity and step. The activity is None where the file gives none."""
    names: dict[str | None, dict[int, str]] = {}
    with reading(path, CURE):
        for activity, number, written in _entries(path):
            step, name = whole_number(number), tidy(written)
            if step is None or step < 0:
                raise UserError(f"has {number!r} as a step; give its number")
            if name and names.setdefault(activity, {}).setdefault(step, name) != name:
                raise UserError(f"step {step} has two names; remove one")
        if not names:
            raise UserError(f"names no step; {CURE}")
    return names


def names_for(path: Path, steps: dict[str, int]) -> dict[str, dict[int, str]]:
    """The file's names, checked against each activity's number of steps."""
    checked = {}
    for written, names in read_names(path).items():
        activity = written or next(iter(steps))
        if activity not in steps or (written is None and len(steps) > 1):
            raise UserError(f"{path}: every step needs one of the activities {', '.join(steps)}")
        if max(names) >= steps[activity]:
            raise UserError(
                f"{path}: {activity} has no step {max(names)}; use 0 to {steps[activity] - 1}"
            )
        checked[activity] = names
    return checked
