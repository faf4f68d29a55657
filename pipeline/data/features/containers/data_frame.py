"""Data frames, in memory or saved as Parquet."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pipeline.data.features.containers.arrays import named_columns
from pipeline.data.features.headings import read_headings
from pipeline.data.features.table import Column, Table, check_shape
from pipeline.data.text_layout import GAPS
from pipeline.support.errors import UserError


def _values(series: pd.Series) -> NDArray[Any]:
    """Numbers where it can: also from nullable types, text, and cells that each hold a vector."""
    if isinstance(series.dtype, pd.DatetimeTZDtype):
        return series.dt.tz_convert(None).to_numpy()
    if isinstance(series.dtype, np.dtype) and series.dtype.kind != "O":
        return series.to_numpy()
    if isinstance(series.dtype, pd.CategoricalDtype):
        return series.astype(str).to_numpy()
    first = series.dropna().iloc[:1].tolist()
    if first and isinstance(first[0], np.ndarray | list):
        gap = np.full(np.shape(list(first[0])), np.nan)
        return np.array([gap if np.ndim(cell) == 0 else list(cell) for cell in series])
    try:
        return pd.to_numeric(series.mask(series.isin(GAPS))).to_numpy(float, na_value=np.nan)
    except (ValueError, TypeError):
        return series.astype(str).where(series.notna()).to_numpy(object)


def _fault(name: str, values: NDArray[Any]) -> str:
    """Text among numbers must not make a column of features pass for one of text."""
    if values.dtype.kind != "O":
        return ""
    odd = pd.isna(pd.to_numeric(values, errors="coerce")) & ~pd.isna(values)
    if 2 * odd.sum() > len(values):
        return ""
    return (
        f"column {name} has {values[odd.argmax()]!r} where a plain number belongs; "
        "correct it, or choose other columns with data.columns"
    )


def from_frame(frame: pd.DataFrame) -> Table:
    if frame.empty:
        raise UserError("holds no frames; remove it or export the recording again")
    levels = range(frame.columns.nlevels)
    header = [[str(cell) for cell in frame.columns.get_level_values(n)] for n in levels]
    headings = read_headings(header, frame.shape[1])
    columns = []
    for level, name in enumerate(frame.index.names):
        index = frame.index.get_level_values(level)
        if name is not None or index.dtype.kind in "mM":
            columns.append(Column(str(name or "time"), _values(index.to_series())))
    columns = [own for own in columns if own.name not in header[-1]]
    for at in range(frame.shape[1]):
        values, name = _values(frame.iloc[:, at]), headings[at].name if headings else str(at)
        if values.ndim > 1:
            columns += named_columns({name: values})
        else:
            unit, whole = (headings[at].unit, headings[at].whole) if headings else ("", "")
            columns.append(Column(name, values, unit, whole, _fault(name, values)))
    return Table(columns, bool(headings) or len(columns) > frame.shape[1])


def read_parquet(path: Path) -> Table:
    from pyarrow import parquet

    with path.open("rb") as opened, parquet.ParquetFile(opened) as file:
        groups = [file.metadata.row_group(n) for n in range(file.num_row_groups)]
        values = sum(own.column(n).num_values for own in groups for n in range(own.num_columns))
        check_shape((file.metadata.num_rows, values // max(1, file.metadata.num_rows)))
        return from_frame(file.read(use_threads=False).to_pandas())
