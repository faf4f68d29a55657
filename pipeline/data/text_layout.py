"""Recognise the layout of a feature table saved as text: separator, decimal mark and header."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from pipeline.support.errors import UserError

WHITESPACE = r"\s+"
TOP_LINES = 400  # a logger's preamble ends well before this
BODY_LINES = 12  # the last of those show what a row of data looks like
GAPS = (
    *("", "nan", "-nan", "na", "n/a", "#n/a", "<na>", "null", "none", "#div/0!", "#num!"),
    *("-", "--", "---", "–", "—", "?"),
)
NUMBER = re.compile(r"[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|inf(inity)?|nan)", re.IGNORECASE)
COMMENT = re.compile(r"\s*(%|#(?!N/A|[A-Z/0]+[!?]))")  # but not a spreadsheet's error value


@dataclass(frozen=True)
class TextLayout:
    separator: str
    decimal: str
    width: int
    first_row: int  # index among the lines
    headers: list[list[str]]  # names, units and the like; each has a cell per column


def split_line(line: str, separator: str) -> list[str]:
    if separator == WHITESPACE:
        line, separator = " ".join(line.split()), " "
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def is_gap(cell: str) -> bool:
    return cell.lower() in GAPS


def is_empty(line: str) -> bool:
    return not line.strip(' \t,;|"')


def counts(cells: list[str]) -> bool:
    """Whether the cells read 0, 1, 2… or 1, 2, 3…, as pandas names unnamed rows and columns."""
    return any(cells == [str(n + first) for n in range(len(cells))] for first in (0, 1))


def _numbers(cells: list[str]) -> int:
    """With those in an accountant's notation, which are not read but are no heading either."""
    return sum(NUMBER.fullmatch(cell.lstrip("(").rstrip(")-")) is not None for cell in cells)


def find_separator(lines: list[str]) -> str:
    """The first candidate that parts most lines. Commas come late: they may be decimal marks."""
    for separator in ("\t", ";", "|"):
        if 2 * sum(separator in line for line in lines) > len(lines):
            return separator
    if 2 * sum("," in line for line in lines) <= len(lines):
        return WHITESPACE
    spaced = lines[-1].split()
    return WHITESPACE if len(spaced) == _numbers(spaced) > 1 and spaced[0][-1] != "," else ","


def check_commas(cells: Iterable[str]) -> bool:
    """Whether the numbers among these cells have a decimal comma."""
    commas = [cell for cell in cells if "," in cell and NUMBER.fullmatch(cell)]
    if commas and all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cell) for cell in commas):
        raise UserError(
            f"the comma in {commas[0]} may mark decimals or thousands; "
            "save the numbers with a decimal point and no grouping"
        )
    return bool(commas)


def _numeric_columns(body: list[list[str]]) -> list[int]:
    """Positions of the columns that hold no more text than numbers."""
    filled = ([cell for cell in cells if not is_gap(cell)] for cells in zip(*body, strict=True))
    return [at for at, cells in enumerate(filled) if 2 * _numbers(cells[-3:]) >= len(cells[-3:])]


def _is_heading(cells: list[str], numeric: list[int], topmost: bool) -> bool:
    """Whether a row has words where the body has numbers. One word may be a slip instead."""
    filled = [cells[at] for at in numeric if not is_gap(cells[at])]
    words = len(filled) - _numbers(filled)
    if words == 1 and len(filled) > 1:  # as in "time,1,2,3"
        return topmost and sum(map(str.isdigit, filled)) == len(filled) - 1
    return words > 0


def _is_numbered(cells: list[str], following: list[str]) -> bool:
    """Whether a row only numbers the columns."""
    numbers = cells if _numbers(cells[:1]) else cells[1:]
    return bool(numbers) and counts(numbers) and (len(numbers) > 2 or not following[-1].isdigit())


def _first_data_row(rows: Iterable[tuple[int, list[str]]], body: list[list[str]]) -> int:
    """The index of the first line of the body's kind that has no heading below it."""
    numeric, width = _numeric_columns(body), len(body[0])
    found: list[tuple[int, list[str]]] = []
    whole = ((index, cells) for index, cells in rows if len(cells) == width)
    for position, (index, cells) in enumerate(whole):
        # A title padded with separators, such as "Trial,7,,,", is told by the names below it.
        settled = any(_numbers([own[at] for at in numeric]) == len(numeric) for _, own in found[:1])
        if not settled and _is_heading(cells, numeric, position == 0 or not any(cells[:1])):
            found.clear()
        else:
            found.append((index, cells))
        if len(found) > (1 if settled else BODY_LINES):
            break
    if not found or not any(_numbers(cells) for cells in (*body, found[0][1])):
        raise UserError("holds no rows of numbers; give one row of features per frame")
    return found[len(found) > 1 and _is_numbered(found[0][1], found[1][1])][0]


def width_error(index: int, found: int, width: int) -> UserError:
    return UserError(
        f"line {index + 1} has {found} values where other lines have {width}; "
        "give every frame the same columns"
    )


def find_text_layout(lines: list[str]) -> TextLayout:
    filled = (i for i, line in enumerate(lines) if not is_empty(line) and not COMMENT.match(line))
    top = list(islice(filled, TOP_LINES))
    if not top:
        raise UserError("is empty; remove it or export the recording again")
    last = [lines[index] for index in top[len(top) // 2 :][-BODY_LINES:]]
    separator = find_separator(last)
    body = [split_line(line, separator) for line in last]
    width = Counter(map(len, body)).most_common(1)[0][0]
    body = [cells for cells in body if len(cells) == width]
    first = _first_data_row(((index, split_line(lines[index], separator)) for index in top), body)

    headers: list[list[str]] = []
    first_row = first if first > top[0] else 0
    for index in reversed([index for index in top if index < first]):
        cells = split_line(lines[index], separator)
        if len(cells) != width and _numbers(cells) == len(cells) > 1:
            raise width_error(index, len(cells), width)
        if len(cells) == width - 1 and not any(row[-1] for row in body):  # rows end in a separator
            cells = [*cells, ""]
        elif len(cells) == width - 1 > 1:  # R leaves its row names' column unnamed
            cells = ["", *cells]
        elif len(cells) == width + 1 and not cells[-1]:
            cells = cells[:-1]
        if len(cells) != width or (width > 2 and not any(cells[2:]) and not _numbers(cells[1:2])):
            break  # a title
        first_row = first_row if headers else index + 1
        headers.insert(0, cells)
    if not headers and first and COMMENT.match(lines[first - 1]):  # as NumPy and ROS write names
        cells = split_line(lines[first - 1].strip().lstrip("#% "), separator)
        headers = [cells] if len(cells) == width > 1 and not _numbers(cells) else []
    decimal = "," if check_commas(cell for cells in body for cell in cells) else "."
    return TextLayout(separator, decimal, width, first_row, headers)
