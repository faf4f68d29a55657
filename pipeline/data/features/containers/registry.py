"""Read a feature file of any known kind."""

from pathlib import Path

from pipeline.data import workbook
from pipeline.data.config import Reading
from pipeline.data.features.containers import arrays
from pipeline.data.features.table import Array, Table
from pipeline.data.file_kinds import SUFFIXES, TEXT_SUFFIXES, unread_form
from pipeline.support.errors import UserError
from pipeline.support.files import check_size

MAX_FILE_BYTES = 16 * 2**30
MAX_TEXT_BYTES = 2 * 2**30


def _is_matlab_73(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(10) == b"MATLAB 7.3"


def read_container(path: Path, data: Reading) -> Array | Table:
    """Call it inside `reading(path, …)`. Only the formats that need pandas or h5py load them."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise UserError(unread_form(path) or f"is no feature file; use {', '.join(SUFFIXES)}")
    limit = MAX_TEXT_BYTES if suffix in (*TEXT_SUFFIXES, ".bvh") else MAX_FILE_BYTES
    check_size(path, limit, "split the recording")
    if suffix == ".npy":
        return arrays.read_npy(path)
    if suffix == ".npz":
        return arrays.read_npz(path, data.columns)
    if suffix == ".mat" and not _is_matlab_73(path):
        return arrays.read_mat(path, data.columns)
    if suffix in (".mat", ".h5", ".hdf5"):
        from pipeline.data.features.containers import hdf5

        return hdf5.read(path, data.columns)
    from pipeline.data.features.containers import bvh, data_frame, text

    if suffix == ".parquet":
        return data_frame.read_parquet(path)
    if suffix == ".xlsx":
        return text.parse(workbook.read_lines(path), data.empty_rows)
    return bvh.read(path) if suffix == ".bvh" else text.read(path, data.empty_rows)
