"""Excel workbooks, as the lines of text that their table would be saved as."""

import csv
import io
import zipfile
from pathlib import Path

from pipeline.support.errors import UserError, some

MAX_BYTES = 2**30  # unpacked
NOTES_ROWS = 30  # beside a longer sheet, one of up to this many rows only describes it


def read_lines(path: Path) -> list[str]:
    from openpyxl import load_workbook

    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise UserError("unpacks to more than the limit of 1 GiB; save it as CSV")
    sheets = {}
    with path.open("rb") as file:
        for sheet in load_workbook(file, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()  # some writers state them wrongly
            sheets[sheet.title] = [list(row) for row in sheet.iter_rows(values_only=True)]
    filled = {
        title: sum(any(cell is not None for cell in row) for row in rows)
        for title, rows in sheets.items()
    }
    if len(long := [title for title, count in filled.items() if count > NOTES_ROWS]) > 1:
        raise UserError(f"has several sheets of data ({some(long)}); save each as its own file")
    rows = sheets[max(filled, key=filled.__getitem__)]
    for row in rows:
        while row and row[-1] is None:
            row.pop()
    width, text = max(map(len, rows), default=0), io.StringIO()
    if width * len(rows) > MAX_BYTES:
        raise UserError("has cells far outside its table; clear them, or save it as CSV")
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
        [" ".join(cell.split()) if isinstance(cell, str) else cell for cell in row]
        + [None] * (width - len(row))
        for row in rows
    )
    return text.getvalue().splitlines()
