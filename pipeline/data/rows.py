"""Tables with a header, as people save them: labels, tags, names, boxes and detections."""

import csv
import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pipeline.data.text_layout import NUMBER, WHITESPACE, check_commas, find_separator
from pipeline.support.errors import UserError
from pipeline.support.files import check_size, from_text_cell, read_text

HEADER_LINES = 60
MAX_BYTES = 2**30
TEXT_ROLES = ("recording", "clip", "activity", "label", "name")  # which may look like numbers
Roles = Mapping[str, Sequence[str]]  # the names that each role's column may have, the best first
Row = dict[str, str]  # cells by role
Rows = dict[int, Row]  # by line number


@dataclass(frozen=True)
class Header:
    line: int
    separator: str
    names: list[str]  # in lower-case letters and digits
    positions: dict[str, int]  # of the roles that it names
    titles: list[str]  # the names as they are written

    def cells(self, lines: list[str]) -> Iterator[tuple[int, tuple[str, ...]]]:
        """The line number and cells of each row below it that is not empty. Short rows are padded.

        Not lists, since the garbage collector would go through all of them again and again.
        """
        below = (f"{line}\n" for line in lines[self.line :])
        reader = csv.reader(below, delimiter=self.separator, skipinitialspace=True)
        for row in reader:
            if any(cells := tuple(map(str.strip, row))):
                yield self.line + reader.line_num, cells + ("",) * (len(self.names) - len(cells))


def plain_name(title: str) -> str:
    return re.sub(r"[\W_]", "", title.lower())


def as_header(number: int, line: str, roles: Roles) -> Header:
    separator = find_separator([line]).replace(WHITESPACE, " ")
    row = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    titles = [cell.strip() for cell in row]
    names = list(map(plain_name, titles))
    found = {
        role: names.index(n) for role, known in roles.items() for n in reversed(known) if n in names
    }
    if sum(NUMBER.fullmatch(title) is not None for title in titles) >= len(found):
        found = {}  # a row of data whose label happens to be a column's name
    if separator == " " and len(found) < 2:  # one column, whose cells may hold spaces
        return Header(number, "\t", names, found if len(titles) == 1 else {}, [line.strip()])
    return Header(number, separator, names, found, titles)


def find_header(lines: list[str], roles: Roles, *needed: str) -> Header | None:
    """The line near the top that names one of the `needed` roles, and the most roles in all."""
    top = lines[:HEADER_LINES]
    headers = {line: as_header(top.index(line) + 1, line, roles) for line in dict.fromkeys(top)}
    # Words that come again are a label in a list of frames, not a header.
    candidates = [
        header
        for line, header in headers.items()
        if header.positions.keys() & set(needed)
        and ((len(header.positions) > 1 and header.separator != " ") or lines.count(line) == 1)
    ]
    return max(candidates, key=lambda header: len(header.positions), default=None)


def find_table(lines: list[str], roles: Roles, needed: str) -> Rows | None:
    header = find_header(lines, roles, needed)
    if header is None:
        return None
    positions = header.positions.items()
    return {
        line: {role: from_text_cell(cells[at]) for role, at in positions}
        for line, cells in header.cells(lines)
    }


def limited_text(path: Path) -> str:
    check_size(path, MAX_BYTES, "split it")
    return read_text(path)


def check_roles(rows: Rows | None, needed: Sequence[str], cure: str) -> Rows:
    found = next(iter(rows.values()), needed) if rows is not None else ()
    if missing := [role for role in needed if role not in found]:
        raise UserError(f"has no column named {missing[0]}; {cure}")
    cells = (item for row in (rows or {}).values() for item in row.items())
    check_commas(cell for role, cell in cells if role not in TEXT_ROLES)
    return rows or {}


def read_rows(path: Path, roles: Roles, needed: Sequence[str], cure: str) -> Rows:
    """Call it inside `reading(path, …)`."""
    return check_roles(find_table(limited_text(path).splitlines(), roles, needed[0]), needed, cure)


def tidy(name: str) -> str:
    """A label or name on one line, without control characters."""
    spaced = " ".join(unicodedata.normalize("NFC", name).split())
    if spaced.isprintable():
        return spaced
    return "".join(letter for letter in spaced if unicodedata.category(letter) != "Cc")


def whole_number(text: str) -> int | None:
    """Reads 7, 7.0 and 7E+00. Not 7.000, where the point may group thousands."""
    if re.fullmatch(r"-?\d{1,15}([.,]0{0,2}|([.,]\d+)?[eE]\+?\d\d?)?", text):
        number = float(text.replace(",", "."))
        return int(number) if number.is_integer() else None
    return None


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
    value = whole_number(row[role])
    if value is None or not 0 <= value < 2**31:
        raise UserError(
            f"line {line} has {row[role]!r} as {role}; give a whole number from 0, in digits only"
        )
    return value
