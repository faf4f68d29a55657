"""Read the small tables of this package (boxes, true labels, results) as people save them."""

import math
from pathlib import Path

from pipeline.data.annotations.tables import Row, find_table
from pipeline.data.text_layout import NUMBER
from pipeline.errors import UserError
from pipeline.files import read_text

MAX_BYTES = 256 * 2**20
CLIP_COLUMN = ("clip", "video", "recording", "file", "filename")


def read_rows(
    path: Path, columns: dict[str, tuple[str, ...]], needed: tuple[str, ...], cure: str
) -> dict[int, Row]:
    """Rows by line number, with cells by role. Call it inside `reading(path, …)`."""
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"is larger than the limit of {MAX_BYTES >> 20} MiB; remove rows")
    rows = find_table(read_text(path).splitlines(), columns, needed[0])
    found = next(iter(rows.values()), needed) if rows is not None else ()
    if missing := [role for role in needed if role not in found]:
        raise UserError(f"has no column named {missing[0]}; {cure}")
    return rows or {}


def text_in(row: Row, role: str, line: int) -> str:
    if not row[role]:
        raise UserError(f"line {line} has no {role}; fill in the cell")
    return row[role]


def number_in(row: Row, role: str, line: int) -> float:
    text = row[role].replace("−", "-")
    value = float(text.replace(",", ".")) if NUMBER.fullmatch(text) else math.nan
    if not math.isfinite(value):
        raise UserError(f"line {line} has {row[role]!r} as {role}; give a plain number")
    return value


def index_in(row: Row, role: str, line: int) -> int:
    value = number_in(row, role, line)
    # 1,000 and 1.000 may mean one or a thousand.
    if not value.is_integer() or not 0 <= value < 2**31 or row[role].endswith((",000", ".000")):
        raise UserError(
            f"line {line} has {row[role]!r} as {role}; give a whole number from 0, in digits only"
        )
    return int(value)
