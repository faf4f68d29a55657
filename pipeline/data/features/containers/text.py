"""A feature table saved as text."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd

from pipeline.data.features.column_names import names_an_axis
from pipeline.data.features.headings import read_headings
from pipeline.data.features.table import Column, Table, check_shape
from pipeline.data.text_layout import (
    COMMENT,
    GAPS,
    NUMBER,
    TOP_LINES,
    TextLayout,
    find_text_layout,
    is_empty,
    split_line,
    width_error,
)
from pipeline.support.errors import UserError
from pipeline.support.files import read_text

STATED_RATE = re.compile(
    r"(^\W*(sampl\w*[ _]?(rate|freq\w*)|(output|update|data|frame)[ _]?rate|fps|fs)"
    r"|^(?-i:FREQUENCY)\t"  # Qualisys
    r"|ActiLife(?=[\s\S]*Period\D*00:00:00).* at )"  # ActiGraph, unless its rows sum up epochs
    r"\W*(hz\W*)?(?P<rate>\d+(\.\d+)?) ?(?P<kilo>k(?=hz))?"
    # Vicon Nexus names the kind of export, and gives its rate on the next line.
    r"|^(devices|trajectories|model outputs|joints|segments)\W*\n(?P<vicon>\d+(\.\d+)?)\W*$",
    re.IGNORECASE | re.MULTILINE,
)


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
            # A StringIO would take four bytes a character.
            io.BytesIO("\n".join([lines[index] for index in kept]).encode()),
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


def _fault(column: pd.Series, kept: list[int], decimal: str) -> str:
    """What is wrong with a column that pandas left as text. Nothing, if it is text throughout."""
    filled = column.dropna().astype(str).str.strip()
    spellings = pd.Series(filled.unique()[:1000])
    # Numbers in a notation that is not read, such as "5 mm" or "12%", must not pass for text.
    if not (
        spellings.str.fullmatch(NUMBER).any()
        or spellings.str.fullmatch(r"[-+−(]?\d[\d.,\s]*\D*").all()
    ):
        return ""
    odd = ~filled.str.fullmatch(NUMBER)
    odd |= filled.str.contains("." if decimal == "," else ",", regex=False)
    row = int(odd.idxmax())
    return (
        f"line {kept[row] + 1} has {filled[row]!r} where a plain number belongs; "
        "correct it, leave the cell empty, or choose other columns with data.columns"
    )


def _stated_rate(preamble: list[str]) -> float | None:
    if not (match := STATED_RATE.search("\n".join(preamble))):
        return None
    return float(match["rate"] or match["vicon"]) * (1000 if match["kilo"] else 1) or None


def parse(lines: list[str], empty_rows: str) -> Table:
    lines = [line.replace("−", "-") for line in lines]  # a typesetter's minus
    layout = find_text_layout(lines)
    check_shape((len(lines) - layout.first_row, layout.width))
    headings = read_headings(layout.headers, layout.width)
    indexed = names_an_axis(headings[0].name) if headings else bool(layout.headers)
    kept = _frame_lines(lines, layout, indexed, empty_rows)
    cells = _parse(lines, kept, layout)

    floats = cells.to_numpy() if all(kind == np.float64 for kind in cells.dtypes) else None
    columns = []
    for at in range(layout.width):
        values = cells[at].to_numpy() if floats is None else floats[:, at]
        whole = "/".join(filter(None, (row[at] for row in layout.headers)))
        if not whole and (at in (0, layout.width - 1) or headings) and pd.isna(values).all():
            continue  # a separator that starts or ends each line
        fault = "" if values.dtype.kind in "biuf" else _fault(cells[at], kept, layout.decimal)
        name, unit = (headings[at].name, headings[at].unit) if headings else (str(at), "")
        if layout.headers and not whole and at == 0:
            name = ""  # pandas and R leave their index unnamed
        columns.append(Column(name, values, unit, whole, fault))
    return Table(columns, bool(headings), _stated_rate(lines[: layout.first_row]))


def read(path: Path, empty_rows: str) -> Table:
    # Only titles and column names can hold letters, so a legacy code page does no harm.
    text = read_text(path, errors="replace")
    check_shape((text.count("\n") - TOP_LINES,))  # before the lines take up memory
    lines = text.splitlines()
    del text  # which may be hundreds of megabytes
    return parse(lines, empty_rows)
