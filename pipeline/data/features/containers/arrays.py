"""NumPy and MATLAB files, and the choice among the arrays of any archive."""

import math
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from pipeline.data.features.patterns import matching
from pipeline.data.features.table import MAX_VALUES, Array, Column, Table, check_shape
from pipeline.segments import Floats
from pipeline.support.errors import UserError, some

ARRAY_NAMES = ("features", "feats", "x", "data")
TIME_NAMES = ("t", "time", "times", "timestamp", "timestamps")
RATE_NAMES = ("fps", "fs", "rate", "srate", "samplerate", "sample_rate", "sampling_rate")
Shapes = dict[str, tuple[int, ...]]
Load = Callable[[str], NDArray[Any]]


def _npy_header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype[Any]]:
    major, _ = np.lib.format.read_magic(file)
    formats = np.lib.format
    shape, _, dtype = (
        formats.read_array_header_1_0 if major == 1 else formats.read_array_header_2_0
    )(file)
    return shape, dtype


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


def from_array(values: NDArray[Any], fps: float | None = None) -> Array | Table:
    if values.dtype.names:
        return Table(named_columns({n: values[n] for n in values.dtype.names}), fps=fps)
    if values.dtype.kind not in "biuf":
        raise UserError(f"holds {values.dtype} values; give real numbers")
    if values.size == 0 or values.ndim == 0:
        raise UserError("holds no frames; remove it or export the recording again")
    return Array(values, fps)


def named_columns(arrays: dict[str, NDArray[Any]]) -> list[Column]:
    """Each array has a row per frame. A wider one gives the columns name.0, name.1…"""
    columns: list[Column] = []
    for name, array in arrays.items():
        flat = array.reshape(len(array), -1).T
        names = [name] if len(flat) == 1 else [f"{name}.{at}" for at in range(len(flat))]
        columns += map(Column, names, flat)
    return columns


def _leaf(name: str) -> str:
    return name.rpartition("/")[2].lower()


def _choose(shapes: Shapes, times: list[str], patterns: list[str] | None) -> list[str]:
    """The arrays of features: those named, the only matrix, or vectors of one length."""
    signals = [name for name, shape in shapes.items() if math.prod(shape) > 1 and name not in times]
    if named := [n for n in signals if matching(patterns or [], [n], positions=False)]:
        return named
    matrices = [name for name in signals if sum(size > 1 for size in shapes[name]) > 1]
    if not matrices and len({math.prod(shapes[name]) for name in signals}) == 1:
        return signals
    found = matrices or signals
    if len(found) > 1:
        found = [name for name in found if _leaf(name) in ARRAY_NAMES] or found
    if len(found) != 1:
        raise UserError(
            f"needs one numeric array, or one named 'features' (found: {some(found, 8) or 'none'})"
            + ("; name those to read with data.columns" if found else "; save it outside a struct")
        )
    return found


def from_archive(shapes: Shapes, load: Load, patterns: list[str] | None) -> Array | Table:
    """With the rate or the times that lie beside the features."""
    times = [name for name in shapes if _leaf(name) in TIME_NAMES and len(shapes[name]) < 3]
    times = [name for name in times if math.prod(shapes[name]) == max(shapes[name], default=0) > 1]
    chosen = _choose(shapes, times, patterns)
    for name in (*chosen, *times):
        check_shape(shapes[name])
    if sum(math.prod(shapes[name]) for name in chosen) > MAX_VALUES:
        raise UserError(f"is past the limit of {MAX_VALUES:,} values; split the recording")
    rates = [load(n) for n in shapes if _leaf(n) in RATE_NAMES and math.prod(shapes[n]) == 1]
    fps = next((float(rate.item()) for rate in rates if 0 < rate.item() < math.inf), None)

    times = [t for t in times if all(max(shapes[t]) in shapes[name] for name in chosen)][:1]
    if len(chosen) == 1 and not times and not matching(patterns or [], chosen, positions=False):
        return from_array(load(chosen[0]), fps)
    shared = set.intersection(*(set(shapes[name]) for name in (*times, *chosen))) - {1}
    if not shared:
        raise UserError(f"the arrays {some(chosen)} differ in length; name fewer with data.columns")
    frames = next((size for size in shapes[chosen[0]] if {size} == shared), max(shared))
    arrays = {n: np.moveaxis(load(n), shapes[n].index(frames), 0) for n in (*times, *chosen)}
    columns = named_columns({(_leaf(n) if n in times else n): a for n, a in arrays.items()})
    return Table(columns, fps=fps)


def read_npy(path: Path) -> Array | Table:
    with path.open("rb") as file:
        shape, dtype = _npy_header(file)
    if dtype.hasobject:
        raise UserError("holds pickled objects, which are never loaded; save a numeric array")
    check_shape(shape)
    return from_array(np.load(path, mmap_mode="r"))


def read_npz(path: Path, patterns: list[str] | None) -> Array | Table:
    return from_archive(npz_shapes(path), lambda name: npz_array(path, name), patterns)


def read_mat(path: Path, patterns: list[str] | None) -> Array | Table:
    """Before version 7.3, which is HDF5."""
    from scipy.io import loadmat, whosmat

    kinds = ("double", "single", "int", "uint", "logical")
    shapes = {name: shape for name, shape, kind in whosmat(path) if kind.startswith(kinds)}
    return from_archive(shapes, lambda name: loadmat(path, variable_names=[name])[name], patterns)
