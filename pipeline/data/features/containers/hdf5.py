"""HDF5: SLEAP's analysis files, pandas' tables (DeepLabCut's), MATLAB 7.3 and plain arrays."""

import json
import pickletools
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pipeline.data.features.containers.arrays import RATE_NAMES, from_archive, from_array
from pipeline.data.features.containers.data_frame import from_frame
from pipeline.data.features.headings import point_name
from pipeline.data.features.table import Array, Column, Table, check_shape
from pipeline.support.errors import UserError

SLEAP_AXES = ("track", "xy", "node", "frame")


def _load(dataset: h5py.Dataset) -> NDArray[Any]:
    check_shape(dataset.shape)
    if dataset.external or dataset.is_virtual:
        raise UserError(f"keeps {dataset.name} in other files; save it whole")
    values = np.asarray(dataset[()])
    return values.T if "MATLAB_class" in dataset.attrs else values  # MATLAB's order is Fortran's


def _text(value: Any) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _texts(dataset: h5py.Dataset) -> list[str]:
    return [_text(value) for value in _load(dataset).ravel()]


def _in_order(dataset: h5py.Dataset, axes: list[str]) -> NDArray[Any]:
    """sleap-io may write the axes in another order, and then names them."""
    stated = dataset.attrs.get("dims")
    if stated is None:
        return _load(dataset)
    own = json.loads(stated) if isinstance(stated, str | bytes) else list(map(_text, stated))
    return _load(dataset).transpose([own.index(axis) for axis in axes])


def _sleap(found: dict[str, h5py.Dataset]) -> Table:
    points = _in_order(found["tracks"], list(SLEAP_AXES))
    names = {name: _texts(found[name]) for name in ("node_names", "track_names") if name in found}
    parts = names.get("node_names") or [str(node) for node in range(points.shape[2])]
    animals = names.get("track_names") or [f"track_{track}" for track in range(len(points))]
    channels = dict(zip("xyz", points.swapaxes(0, 1), strict=False))
    if "point_scores" in found:
        channels["score"] = _in_order(found["point_scores"], ["track", "node", "frame"])
    # In long form, as in SLEAP's CSV, so that fragments of one animal's track are joined.
    tracks, frames = np.nonzero(np.isfinite(points).any(axis=(1, 2)))
    if not len(frames):
        raise UserError("holds no tracked point; remove it or track the recording again")
    columns = [
        Column(point_name(part, coordinate), values[tracks, node, frames])
        for node, part in enumerate(parts)
        for coordinate, values in channels.items()
    ]
    index = [Column("track", np.array(animals, object)[tracks]), Column("frame_idx", frames)]
    return Table([*index, *columns], tracked=True, frames=points.shape[3])


def _pickled_names(stored: bytes) -> list[Any]:
    """The names, or tuples of them, in a pickled list. It is only scanned, never run."""
    memo: dict[Any, Any] = {}
    names: list[Any] = []
    tuples: list[tuple[Any, ...]] = []
    for code, argument, _ in pickletools.genops(bytes(stored)):
        if code.name in ("UNICODE", "STRING", "INT"):
            names.append(argument)
        elif code.name == "PUT" and names:
            memo[argument] = names[-1]
        elif code.name == "GET":
            names.append(memo[argument])
        elif code.name == "TUPLE":
            tuples.append(tuple(names))
            names = []
    return tuples or names


def _axis(group: h5py.Group, name: str) -> list[Any]:
    """An axis of a frame in pandas' fixed format."""
    if name in group:
        return _texts(group[name])
    levels = [
        np.array(_texts(group[f"{name}_level{n}"]))[_load(group[f"{name}_label{n}"])].tolist()
        for n in range(group.attrs[f"{name}_nlevels"])
    ]
    return list(zip(*levels, strict=True))


def _pandas(group: h5py.Group) -> Table:
    """Read without PyTables, which would unpickle whatever the file holds."""
    columns: dict[Any, NDArray[Any]] = {}
    if "table" in group:
        table, attributes = _load(group["table"]), group["table"].attrs
        index, kind = table["index"], _text(attributes.get("index_kind", ""))
        for block in (table.dtype.names or ())[1:]:
            names = _pickled_names(attributes[f"{block}_kind"])
            columns |= zip(names, table[block].reshape(len(table), -1).T, strict=True)
    else:
        index, kind = _load(group["axis1"]), _text(group["axis1"].attrs.get("kind", ""))
        for n in range(group.attrs["nblocks"]):
            values = group[f"block{n}_values"]
            if values.dtype.kind in "biuf":
                columns |= zip(_axis(group, f"block{n}_items"), _load(values).T, strict=True)
        columns = {name: columns[name] for name in _axis(group, "axis0") if name in columns}
    if kind.startswith("datetime64"):
        index = index.view(kind if "[" in kind else "datetime64[ns]")
    return from_frame(pd.DataFrame(columns, index))


def read(path: Path, patterns: list[str] | None) -> Array | Table:
    with h5py.File(path, "r", locking=False) as file:
        items: dict[str, Any] = {}
        file.visititems(items.__setitem__)  # which follows no link to another file
        found = {name: item for name, item in items.items() if isinstance(item, h5py.Dataset)}
        if "tracks" in found and found["tracks"].ndim == 4:
            return _sleap(found)
        if frames := [item for item in items.values() if "pandas_type" in item.attrs]:
            if len(frames) > 1 and "df_with_missing" not in items:
                raise UserError("holds several pandas tables; save each as its own file")
            return _pandas(items.get("df_with_missing", frames[0]))
        if len(records := [item for item in found.values() if item.dtype.names]) == 1:
            return from_array(_load(records[0]))
        shapes = {
            name: item.shape[::-1] if "MATLAB_class" in item.attrs else item.shape
            for name, item in found.items()
            if item.dtype.kind in "biuf"
            and item.attrs.get("MATLAB_class") != b"char"
            and not name.startswith("#")  # MATLAB's own
        }
        content = from_archive(shapes, lambda name: _load(found[name]), patterns)
        attributes = (item.attrs for item in (file, *found.values()))
        rates = [own[name] for own in attributes for name in own if name.lower() in RATE_NAMES]
        stated = [
            float(np.ravel(rate)[0]) for rate in rates if np.asarray(rate).dtype.kind in "iuf"
        ]
        return replace(content, fps=content.fps or next((r for r in stated if r > 0), None))
