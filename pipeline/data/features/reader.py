"""Read one feature file, whatever its format, and clean it into frames × features."""

import math
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np

from pipeline.data.config import Reading
from pipeline.data.features.table import Table
from pipeline.data.features.windows import window_statistics
from pipeline.data.layout import SUFFIXES, TEXT_SUFFIXES
from pipeline.segments import Floats
from pipeline.support.errors import UserError, reading
from pipeline.support.files import check_size, read_text

ARRAY_NAMES = ("features", "feats", "x", "data")

MAX_FILE_BYTES = 16 * 2**30
MAX_TEXT_BYTES = 2 * 2**30
MAX_VALUES = 2**31
MAX_FRAMES = 20_000_000
MAX_WIDTH = 100_000


def _check_shape(shape: tuple[int, ...]) -> None:
    if math.prod(shape) > MAX_VALUES or max(shape, default=0) > MAX_FRAMES:
        raise UserError(
            f"has shape {shape}, past the limit of {MAX_FRAMES:,} frames and {MAX_VALUES:,} "
            "values; split the recording or lower its rate"
        )


def _npy_header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype[Any]]:
    major, _ = np.lib.format.read_magic(file)
    formats = np.lib.format
    shape, _, dtype = (
        formats.read_array_header_1_0 if major == 1 else formats.read_array_header_2_0
    )(file)
    return shape, dtype


def _choose_array(shapes: dict[str, tuple[int, ...]]) -> str:
    """The array of features among a file's numeric arrays."""
    tables = [name for name, shape in shapes.items() if sum(size > 1 for size in shape) > 1]
    candidates = tables or [name for name, shape in shapes.items() if math.prod(shape) > 1]
    if len(candidates) > 1:
        candidates = [name for name in candidates if name.lower() in ARRAY_NAMES] or candidates
    if len(candidates) != 1:
        found = ", ".join(candidates) or "none"
        raise UserError(f"needs one numeric array, or one named 'features' (found: {found})")
    _check_shape(shapes[candidates[0]])
    return candidates[0]


def _read_npy(path: Path) -> Floats:
    with path.open("rb") as file:
        shape, dtype = _npy_header(file)
    if dtype.hasobject:
        raise UserError("holds pickled objects, which are never loaded; save a numeric array")
    _check_shape(shape)
    return np.load(path, mmap_mode="r")


def npz_shapes(path: Path) -> dict[str, tuple[int, ...]]:
    """The shapes of an archive's numeric arrays, from their headers alone."""
    with zipfile.ZipFile(path) as archive:
        members = [name for name in archive.namelist() if name.endswith(".npy")]
        headers = {name.removesuffix(".npy"): _npy_header(archive.open(name)) for name in members}
    return {name: shape for name, (shape, dtype) in headers.items() if dtype.kind in "biuf"}


def npz_array(path: Path, name: str) -> Floats:
    """One array, never unpickled. Check its shape first: a small archive can hold a huge one."""
    with zipfile.ZipFile(path) as archive:
        return np.lib.format.read_array(archive.open(f"{name}.npy"))


def _read_npz(path: Path) -> Floats:
    return npz_array(path, _choose_array(npz_shapes(path)))


def _read_mat(path: Path) -> Floats:
    from scipy.io import loadmat, matlab, whosmat

    if matlab.matfile_version(path)[0] == 2:
        raise UserError("is a MATLAB 7.3 (HDF5) file; save it with the -v7 option")
    kinds = ("double", "single", "int", "uint", "logical")
    name = _choose_array({n: shape for n, shape, kind in whosmat(path) if kind.startswith(kinds)})
    return loadmat(path, variable_names=[name])[name]


def as_table(array: Any) -> Table:
    """A vector is one channel; further axes, such as joints × coordinates, are flattened."""
    values = np.asanyarray(array)
    if values.dtype.kind not in "biuf":
        raise UserError(f"holds {values.dtype} values; give real numbers")
    if values.size == 0 or values.ndim == 0:
        raise UserError("holds no frames; remove it or export the recording again")
    if values.ndim > 2:
        values = values.squeeze()
    if values.ndim == 2:
        return Table(values)
    return Table(values.reshape(len(np.atleast_1d(values)), -1), frames_in="rows")


def read_table(path: Path, data: Reading) -> Table:
    suffix = path.suffix.lower()
    with reading(path, f"save it again as one of {', '.join(SUFFIXES)}"):
        limit = MAX_TEXT_BYTES if suffix in TEXT_SUFFIXES else MAX_FILE_BYTES
        check_size(path, limit, "split the recording")
        if suffix in TEXT_SUFFIXES:
            from pipeline.data.features.text_table import parse_table  # spares other formats pandas

            # Only titles and column names can hold letters, so a legacy code page does no harm.
            return parse_table(read_text(path, errors="replace"), data.empty_rows)
        readers = {".npy": _read_npy, ".npz": _read_npz, ".mat": _read_mat}
        if suffix not in readers:
            raise UserError(f"is not a feature file; use one of {', '.join(SUFFIXES)}")
        return as_table(readers[suffix](path))


def fill_gaps(frames: Floats) -> int:
    """Interpolate non-finite values in place, along time, and count them.

    Gaps at either end take the nearest value; a column with no value at all becomes zero.
    """
    missing = ~np.isfinite(frames)
    if missing.all():
        raise UserError("holds no finite value; remove it or export the recording again")
    for column in np.flatnonzero(missing.any(axis=0)):
        gaps, known = np.flatnonzero(missing[:, column]), np.flatnonzero(~missing[:, column])
        frames[gaps, column] = np.interp(gaps, known, frames[known, column]) if len(known) else 0
    return int(np.count_nonzero(missing))


def clean(frames: Floats, data: Reading) -> tuple[Floats, int]:
    """Finite 32-bit features (16-bit ones stay so), and the number of values filled in."""
    if frames.shape[1] > MAX_WIDTH:
        raise UserError(
            f"has {frames.shape[1]:,} features a frame, past the limit of {MAX_WIDTH:,}; "
            "check data.frames_in"
        )
    with np.errstate(over="ignore"):
        features: Floats = np.array(
            frames, np.float16 if frames.dtype == np.float16 else np.float32, order="C"
        )
    filled = 0
    if not np.isfinite(features).all():
        if (np.isfinite(frames) & ~np.isfinite(features)).any():
            raise UserError("holds values too large for 32-bit floats; rescale the features")
        filled = fill_gaps(features)
    if data.window:
        features = window_statistics(features, data.window, data.hop)
    return features, filled
