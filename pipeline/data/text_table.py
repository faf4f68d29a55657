"""Recognise the layout of a feature table saved as text, and parse it with pandas."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipeline.errors import UserError
from pipeline.segments import Floats

WHITESPACE = r"\s+"
SAMPLE_LINES = 40
GAPS = (
    "",
    "nan",
    "-nan",
    "na",
    "n/a",
    "#n/a",
    "<na>",
    "null",
    "none",
    "-",
    "?",
    "#div/0!",
    "#num!",
)
NUMBER = re.compile(r"[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|inf(inity)?|nan)", re.IGNORECASE)
INDEX_NAME = re.compile(
    r"|unnamed: \d+|#|index|idx|row|(frame|sample)s?[ _.]?(id|idx|index|no|nr|num|number)?"
)
TIME_NAME = re.compile(
    r"(t|time|times|timestamp|seconds|secs?|datetime|date)([ _.]?[(\[]?m?s(ec|econds)?[)\]]?)?"
)
SECONDS_NAME = re.compile(r"seconds|secs?|.*[ _.(\[]s(ec|econds)?[)\]]?")
LABEL_NAME = re.compile(r"(label|class|step|activity|action|behaviou?r|target)s?([ _]?id)?")


@dataclass
class Table:
    """A recording's numbers as stored, before it is known which axis is time."""

    values: Floats
    columns: list[str] | None = None
    frames_in: str | None = None  # "rows" or "columns", where the file itself shows it
    fps: float | None = None
    ignored: tuple[str, ...] = ()  # columns of text or labels


@dataclass(frozen=True)
class _Layout:
    separator: str
    decimal: str
    width: int
    first_row: int  # index among the lines
    header: list[str] | None


def split_line(line: str, separator: str) -> list[str]:
    if separator == WHITESPACE:
        line, separator = " ".join(line.split()), " "
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _numbers(cells: list[str]) -> int:
    return sum(NUMBER.fullmatch(cell) is not None for cell in cells)


def _is_data(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell.lower() not in GAPS or cell.lower() == "nan"]
    return _numbers(filled) >= max(1, len(filled) / 2) or (
        bool(filled) and _numbers(filled[-1:]) > 0
    )


def _separator(lines: list[str]) -> str:
    """The first candidate that parts most lines. Commas come late: they may be decimal marks."""
    for separator in ("\t", ";", "|"):
        if 2 * sum(separator in line for line in lines) > len(lines):
            return separator
    if 2 * sum("," in line for line in lines) <= len(lines):
        return WHITESPACE
    spaced = lines[-1].split()
    if len(spaced) > 1 and _numbers(spaced) == len(spaced) and not spaced[0].endswith(","):
        return WHITESPACE
    return ","


def _decimal(rows: list[list[str]]) -> str:
    commas = [cell for row in rows for cell in row if "," in cell and NUMBER.fullmatch(cell)]
    if commas and all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cell) for cell in commas):
        raise UserError(
            f"the comma in {commas[0]} may mark decimals or thousands; "
            "save the numbers with a decimal point and no grouping"
        )
    return "," if commas else "."


def _counts(cells: list[str]) -> bool:
    """Whether the cells read 0, 1, 2… or 1, 2, 3…, as pandas names unnamed rows and columns."""
    return any(cells == [str(n + first) for n in range(len(cells))] for first in (0, 1))


def _layout(lines: list[str]) -> _Layout:
    sample: list[int] = []
    for index, line in enumerate(lines):
        if line.strip(' \t,;|"') and not line.lstrip().startswith(("#", "%")):
            sample.append(index)
            if len(sample) == SAMPLE_LINES:
                break
    if not sample:
        raise UserError("is empty; remove it or export the recording again")
    latter_half = sample[len(sample) // 2 :]
    separator = _separator([lines[index] for index in latter_half])
    rows = {index: split_line(lines[index], separator) for index in sample}
    width = Counter(len(rows[index]) for index in latter_half).most_common(1)[0][0]

    data = [i for i, cells in rows.items() if len(cells) == width and _is_data(cells)]
    # A title padded with separators, such as "Trial,7,,,", is followed by a line of names.
    names = [i for i, cells in rows.items() if not _numbers(cells) and all(cells[1:])]
    names = [
        i for i in names if len(rows[i]) == width and not _is_gap(rows[i]) and i < latter_half[0]
    ]
    data = [i for i in data if not names or i > names[-1] or _numbers(rows[i]) == width]
    if not data:
        raise UserError("holds no rows of numbers; give one row of features per frame")
    first, *others = data
    cells = rows[first]
    numbered = cells[1:] if not _numbers(cells[:1]) else cells
    if others and _counts(numbered) and (len(numbered) > 2 or not rows[others[0]][-1].isdigit()):
        return _Layout(separator, _decimal([rows[i] for i in others]), width, first + 1, cells)

    above = [i for i in sample if i < first]
    for index in reversed(above):  # frames in which every value was lost are frames too
        if len(rows[index]) != width or not _is_gap(rows[index]):
            break
        first = above.pop()
    header = rows[above[-1]] if above else None
    if header and _numbers(header) == len(header) > 1:
        raise UserError(
            f"line {above[-1] + 1} has {len(header)} values where later lines have {width}; "
            "give every frame the same columns"
        )
    if header and len(header) == width - 1 > 1:  # R leaves its row names' column unnamed
        header = ["", *header]
    if header and len(header) == width:
        return _Layout(separator, _decimal([rows[i] for i in data]), width, above[-1] + 1, header)
    return _Layout(separator, _decimal([rows[i] for i in data]), width, first, None)


def _is_gap(cells: list[str]) -> bool:
    return all(cell.lower() in GAPS for cell in cells)


def _data_lines(lines: list[str], layout: _Layout, empty_rows: str) -> list[int]:
    """Indices of the lines that hold a frame."""
    kept = [i for i in range(layout.first_row, len(lines)) if lines[i].strip(" ")]
    empty = {i for i in kept if not lines[i].strip(' \t,;|"')}
    kept = [i for i in kept if not lines[i].startswith(("#", "%")) or lines[i][1:4] == "N/A"]
    if empty_rows == "fill":
        return kept
    while kept and kept[-1] in empty:
        empty.remove(kept.pop())
    # A frame that lost all its values would still have its index or time.
    indexed = layout.header is not None and _is_counter_name(layout.header[0])
    if empty and empty_rows == "ask" and not indexed:
        raise UserError(
            f"line {min(empty) + 1} has only empty cells, which may be a spacer or a lost frame; "
            "set data.empty_rows to skip or fill"
        )
    return [i for i in kept if i not in empty]


def _is_counter_name(name: str) -> bool:
    return bool(INDEX_NAME.fullmatch(name.lower()) or TIME_NAME.fullmatch(name.lower()))


def _parse(lines: list[str], kept: list[int], layout: _Layout) -> pd.DataFrame:
    def check_widths() -> None:
        for index in kept:
            found = len(split_line(lines[index], layout.separator))
            if found != layout.width and lines[index].strip(' \t,;|"'):
                raise UserError(
                    f"line {index + 1} has {found} values where other lines have {layout.width}; "
                    "give every frame the same columns"
                )

    try:
        cells = pd.read_csv(
            io.StringIO("\n".join([lines[index] for index in kept])),
            sep=layout.separator,
            decimal=layout.decimal,
            names=range(layout.width),
            na_values=[*GAPS, *map(str.upper, GAPS)],
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
        )
    except pd.errors.ParserError:
        check_widths()
        raise
    # pandas pads a short line with gaps, and takes the surplus of a long first line for an index.
    if cells[layout.width - 1].isna().any() or not isinstance(cells.index, pd.RangeIndex):
        check_widths()
    return cells


def _holds_text(column: pd.Series, kept: list[int], decimal: str) -> bool:
    """Whether a column is text throughout. Text among numbers is an error."""
    if pd.api.types.is_numeric_dtype(column):
        return False
    filled = column.dropna().astype(str).str.strip()
    numeric = filled.str.fullmatch(NUMBER)
    if not numeric.any():
        return True
    odd = ~numeric | filled.str.contains("." if decimal == "," else ",", regex=False)
    row = int(odd.idxmax())
    raise UserError(
        f"line {kept[row] + 1} has {filled[row]!r} among numbers; "
        "correct it, or leave the cell empty"
    )


def parse_table(text: str, empty_rows: str) -> Table:
    lines = text.splitlines()
    layout = _layout(lines)
    kept = _data_lines(lines, layout, empty_rows)
    cells = _parse(lines, kept, layout)
    names = layout.header or [""] * layout.width
    named = layout.header is not None and not _numbers(names)

    table = Table(np.empty(0), frames_in="rows" if named and any(names[1:] or names) else None)
    features: list[int] = []
    for position, name in enumerate(names):
        column = cells[position]
        if not name and column.isna().all():  # a separator at the start or end of every line
            continue
        if _holds_text(column, kept, layout.decimal) or LABEL_NAME.fullmatch(name.lower()):
            if not _is_counter_name(name):
                table.ignored += (name,)
        elif _is_counter(column, name, named, leading=not features):
            if SECONDS_NAME.fullmatch(name.lower()) or name.lower() in ("t", "time"):
                table.fps = _rate(column.to_numpy(float), name)
        else:
            features.append(position)
    if not features:
        raise UserError("has no column of features; give one row of numbers per frame")
    table.values = cells[features].to_numpy(np.float64)
    table.columns = [names[position] for position in features] if named else None
    return table


def _is_counter(column: pd.Series, name: str, named: bool, leading: bool) -> bool:
    """Whether a column of numbers is an index or the time."""
    if named and _is_counter_name(name):
        return bool(column.dropna().is_monotonic_increasing and (column.nunique() > 1 or leading))
    return leading and len(column) > 2 and _counts([str(value) for value in column.iloc[:1000]])


def _rate(times: Floats, name: str) -> float | None:
    """Frames a second. A bare "time" that counts in whole numbers may be in any unit."""
    in_seconds = SECONDS_NAME.fullmatch(name.lower()) or (
        name.lower() in ("t", "time") and np.median(np.diff(times, append=times[-1])) < 1
    )
    span = times[-1] - times[0]
    return float(f"{(len(times) - 1) / span:.6g}") if in_seconds and span > 0 else None
