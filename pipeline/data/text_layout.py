"""Recognise the layout of a feature table saved as text: separator, decimal mark and header."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from pipeline.support.errors import UserError

WHITESPACE = r"\s+"
SAMPLE_LINES = 40
GAPS = ("", "nan", "-nan", "na", "n/a", "#n/a", "<na>", "null", "none", "#div/0!", "#num!")
NUMBER = re.compile(r"[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|inf(inity)?|nan)", re.IGNORECASE)
COMMENT = re.compile(r"\s*(%|#(?!N/A|[A-Z/0]+[!?]))")  # but not a spreadsheet's error value

Rows = dict[int, list[str]]  # cells by the index of their line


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


def is_empty(line: str) -> bool:
    return not line.strip(' \t,;|"')


def counts(cells: list[str]) -> bool:
    """Whether the cells read 0, 1, 2… or 1, 2, 3…, as pandas names unnamed rows and columns."""
    return any(cells == [str(n + first) for n in range(len(cells))] for first in (0, 1))


def _numbers(cells: list[str]) -> int:
    return sum(NUMBER.fullmatch(cell) is not None for cell in cells)


def _is_data(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell.lower() not in GAPS]
    return not filled or 2 * _numbers(filled) >= len(filled) or _numbers(filled[-1:]) > 0


def _is_names(cells: list[str]) -> bool:
    return not _numbers(cells) and all(cells[1:]) and not _is_data(cells)


def _separator(lines: list[str]) -> str:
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


def _data_rows(rows: Rows, width: int, middle: int) -> list[int]:
    whole = {index: cells for index, cells in rows.items() if len(cells) == width}
    # A title padded with separators, such as "Trial,7,,,", is told by the names that follow it.
    names = max((i for i, cells in whole.items() if i < middle and _is_names(cells)), default=-1)
    data = [
        i
        for i, cells in whole.items()
        if _is_data(cells) and (i > names or _numbers(cells) == width)
    ]
    if not data:
        raise UserError("holds no rows of numbers; give one row of features per frame")
    first = rows[data[0]]
    numbered = first if _numbers(first[:1]) else first[1:]
    if (
        len(data) > 1
        and counts(numbered)
        and (len(numbered) > 2 or not rows[data[1]][-1].isdigit())
    ):
        return data[1:]
    return data


def width_error(index: int, found: int, width: int) -> UserError:
    return UserError(
        f"line {index + 1} has {found} values where other lines have {width}; "
        "give every frame the same columns"
    )


def find_text_layout(lines: list[str]) -> TextLayout:
    filled = (i for i, line in enumerate(lines) if not is_empty(line) and not COMMENT.match(line))
    sample = list(islice(filled, SAMPLE_LINES))
    if not sample:
        raise UserError("is empty; remove it or export the recording again")
    latter_half = sample[len(sample) // 2 :]
    separator = _separator([lines[index] for index in latter_half])
    rows = {index: split_line(lines[index], separator) for index in sample}
    width = Counter(len(rows[index]) for index in latter_half).most_common(1)[0][0]
    data = _data_rows(rows, width, latter_half[0])

    headers: list[list[str]] = []
    first_row = data[0] if data[0] > sample[0] else 0
    for index in reversed([index for index in sample if index < data[0]]):
        cells = rows[index]
        if len(cells) != width and _numbers(cells) == len(cells) > 1:
            raise width_error(index, len(cells), width)
        if len(cells) == width - 1 > 1:  # R leaves its row names' column unnamed
            cells = ["", *cells]
        if len(cells) != width or (width > 2 and not any(cells[2:]) and not _numbers(cells[1:2])):
            break  # a title
        first_row = first_row if headers else index + 1
        headers.insert(0, cells)
    decimal = "," if check_commas(cell for index in data for cell in rows[index]) else "."
    return TextLayout(separator, decimal, width, first_row, headers)
