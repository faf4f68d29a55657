"""Parse a feature table saved as text, and tell features from index, time and label columns."""

import io
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipeline.data.features.table import Table, is_clock
from pipeline.data.text_layout import (
    COMMENT,
    GAPS,
    NUMBER,
    TextLayout,
    counts,
    find_text_layout,
    is_empty,
    split_line,
    width_error,
)
from pipeline.segments import Floats
from pipeline.support.errors import UserError

INDEX_NAME = r"unnamed: \d+|index|idx|row|(frame|sample)s?[ _.]?(id|idx|index|no|nr|num|number)?"
TIME_NAME = r"(t|times?|timestamp|seconds|secs?|datetime|date)([ _.]?[(\[]?m?s(ec|econds)?[)\]]?)?"
SECONDS_NAME = r"s|seconds|secs?|.*[ _.(\[]s(ec|econds)?[)\]]?"
LABEL_NAME = r"(label|class|step|activity|action|behaviou?r|target)s?([ _]?id)?"


@dataclass(frozen=True)
class _Heading:
    """The header cells above one column."""

    cells: tuple[str, ...]

    def __str__(self) -> str:
        return "/".join(filter(None, self.cells))

    def says(self, pattern: str) -> bool:
        return any(re.fullmatch(pattern, cell, re.IGNORECASE) for cell in self.cells)

    @property
    def names_a_counter(self) -> bool:
        return self.says(f"{INDEX_NAME}|{TIME_NAME}") or (bool(self.cells) and not any(self.cells))


def _frame_lines(lines: list[str], layout: TextLayout, indexed: bool, empty_rows: str) -> list[int]:
    """Indices of the lines that hold a frame."""
    kept = [
        i
        for i in range(layout.first_row, len(lines))
        if lines[i].strip(" ") and not COMMENT.match(lines[i])
    ]
    if empty_rows == "fill":
        return kept
    while is_empty(lines[kept[-1]]):
        kept.pop()
    empty = {index for index in kept if is_empty(lines[index])}
    # A frame that lost all its values would still have its index or time.
    if empty and empty_rows == "ask" and not indexed:
        raise UserError(
            f"line {min(empty) + 1} has only empty cells, which may be a spacer or a lost frame; "
            "set data.empty_rows to skip or fill"
        )
    return [index for index in kept if index not in empty]


def _parse(lines: list[str], kept: list[int], layout: TextLayout) -> pd.DataFrame:
    def check_widths() -> None:
        for index in kept:
            found = len(split_line(lines[index], layout.separator))
            if found != layout.width and not is_empty(lines[index]):
                raise width_error(index, found, layout.width)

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
    # Numbers in a notation that is not read, such as "5 mm" or "12%", must not pass for text.
    if not numeric.any() and not filled.str.fullmatch(r"[-+−(]?\d[\d.,\s]*\D*").all():
        return True
    odd = ~numeric | filled.str.contains("." if decimal == "," else ",", regex=False)
    row = int(odd.idxmax())
    raise UserError(
        f"line {kept[row] + 1} has {filled[row]!r} where a plain number belongs; "
        "correct it, or leave the cell empty"
    )


def _is_counter(column: pd.Series, heading: _Heading, leading: bool) -> bool:
    """Whether a column of numbers is an index or the time."""
    if heading.names_a_counter:
        known = column[np.isfinite(column)]
        return bool(known.is_monotonic_increasing and (known.nunique() > 1 or leading))
    if not leading or len(column) < 3:
        return False
    return counts([str(value) for value in column.iloc[:1000]]) or (
        bool(heading.cells) and is_clock(column.to_numpy())
    )


def _rate(times: Floats, heading: _Heading) -> float | None:
    """Frames a second. A bare "time" that counts in whole numbers may be in any unit."""
    known = np.flatnonzero(np.isfinite(times))
    if len(known) < 2 or times[known[-1]] == times[known[0]]:
        return None
    rate = (known[-1] - known[0]) / (times[known[-1]] - times[known[0]])
    return (
        float(f"{rate:.6g}")
        if heading.says(SECONDS_NAME) or (heading.says("t|time") and rate > 1)
        else None
    )


def parse_table(text: str, empty_rows: str) -> Table:
    lines = text.splitlines()
    layout = find_text_layout(lines)
    headings = [_Heading(tuple(row[n] for row in layout.headers)) for n in range(layout.width)]
    kept = _frame_lines(lines, layout, headings[0].names_a_counter, empty_rows)
    cells = _parse(lines, kept, layout)
    # Numbered columns may as well be frames.
    named = any(str(heading) and not NUMBER.fullmatch(str(heading)) for heading in headings[-2:])

    table = Table(np.empty(0), frames_in="rows" if named else None)
    features: list[int] = []
    for position, heading in enumerate(headings):
        column = cells[position]
        if not str(heading) and column.isna().all():  # a separator that starts or ends each line
            continue
        if heading.says(LABEL_NAME) or _holds_text(column, kept, layout.decimal):
            if not heading.names_a_counter:
                table.ignored += (str(heading),)
        elif _is_counter(column, heading, leading=not features and position < layout.width - 1):
            table.fps = _rate(column.to_numpy(float), heading) or table.fps
        else:
            features.append(position)
    if not features:
        raise UserError("has no column of features; give one row of numbers per frame")
    table.values = cells[features].to_numpy(np.float64)
    table.columns = [str(headings[position]) for position in features] if named else None
    return table
