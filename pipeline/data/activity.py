"""Read all the feature files of one activity into a store, noting every problem on the way."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from pipeline.config import Data
from pipeline.data.features import as_table, clean, read_table
from pipeline.data.layout import TEXT_SUFFIXES
from pipeline.data.orientation import Clues, orient
from pipeline.data.store import write_store
from pipeline.data.table import Table, leading_clocks
from pipeline.errors import UserError, reading
from pipeline.segments import Floats

PARALLEL_BYTES = 50 * 2**20  # less text than this is parsed before a worker has started


@dataclass
class Findings:
    """What reading showed, besides the features."""

    samples: dict[str, int] = field(default_factory=dict)  # rows of each recording, before windows
    fps: dict[str, float] = field(default_factory=dict)
    video_frames: dict[str, int] = field(default_factory=dict)  # where rows came from video
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Parsed:
    path: Path
    shape: tuple[int, ...]
    table: Table  # without its values
    array_file: Path  # holds those: the file itself if it is an .npy
    clocks: dict[str, int]  # leading index or time columns, for either orientation

    def values(self) -> Floats:
        return as_table(np.load(self.array_file, mmap_mode="r")).values


def _parse(path: Path, data: Data, spill: Path) -> _Parsed | UserError:
    try:
        table = read_table(path, data)
    except UserError as error:
        return error
    values = table.values
    if path.suffix.lower() == ".npy":
        spill = path
    else:
        np.save(spill, values)
    clocks = {"rows": leading_clocks(values), "columns": leading_clocks(values.T)}
    return _Parsed(path, values.shape, replace(table, values=np.empty(0)), spill, clocks)


def in_column_order(frames: Floats, columns: list[str] | None, wanted: list[str] | None) -> Floats:
    """Where two headers hold the same names in another order, the names decide."""
    if not columns or not wanted or len(columns) != frames.shape[1]:
        return frames
    have, want = [name.lower() for name in columns], [name.lower() for name in wanted]
    if have == want or sorted(have) != sorted(set(want)):
        return frames
    return frames[:, [have.index(name) for name in want]]


def read_activity(
    files: dict[str, Path],
    label_lengths: dict[str, tuple[int, ...]],
    data: Data,
    store: Path,
    jobs: int,
    width: int | None = None,
) -> Findings:
    findings = Findings()
    store.parent.mkdir(parents=True, exist_ok=True)
    text_bytes = sum(p.stat().st_size for p in files.values() if p.suffix.lower() in TEXT_SUFFIXES)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=store.parent) as scratch:
        results = Parallel(jobs if text_bytes > PARALLEL_BYTES else 1)(
            delayed(_parse)(path, data, Path(scratch).resolve() / f"{index}.npy")
            for index, path in enumerate(files.values())
        )
        findings.problems += [str(result) for result in results if isinstance(result, UserError)]
        parsed = {name: r for name, r in zip(files, results, strict=True) if isinstance(r, _Parsed)}
        if parsed:
            try:
                axes = _axes(parsed, label_lengths, data, width)
            except UserError as error:
                findings.problems.append(str(error))
            else:
                columns = next(iter(parsed.values())).table.columns
                write_store(store, _cleaned(parsed, axes, columns, data, findings), columns)
    return findings


def _axes(
    parsed: dict[str, _Parsed],
    label_lengths: dict[str, tuple[int, ...]],
    data: Data,
    width: int | None,
) -> list[str]:
    if data.frames_in != "auto":
        return [data.frames_in] * len(parsed)
    clues = [
        Clues(str(file.path), file.shape, file.table.frames_in, label_lengths.get(name, ()))
        for name, file in parsed.items()
    ]
    files = list(parsed.values())
    return orient(clues, lambda index: files[index].values(), width)


def _cleaned(
    parsed: dict[str, _Parsed],
    axes: list[str],
    columns: list[str] | None,
    data: Data,
    findings: Findings,
) -> Iterator[tuple[str, Floats]]:
    axis_of = dict(zip(parsed, axes, strict=True))

    def frames_of(name: str) -> Floats:
        values = parsed[name].values()
        return values if axis_of[name] == "rows" else values.T

    # A column is an unnamed index or time only if the recordings agree on it.
    full = {name: file.shape[axis_of[name] == "rows"] for name, file in parsed.items()}
    clocks = {
        name: 0 if file.table.columns else file.clocks[axis_of[name]]
        for name, file in parsed.items()
    }
    width = Counter(full[name] - clocks[name] for name in parsed).most_common(1)[0][0]
    dropped = {name: full[name] - width for name in parsed}
    usual_drop = Counter(dropped.values()).most_common(1)[0][0]

    filled: dict[str, int] = {}
    for name, file in parsed.items():
        try:
            with reading(file.path, "export the recording again"):
                if not 0 <= dropped[name] <= max(clocks[name], usual_drop):
                    raise UserError(
                        f"has {full[name] - clocks[name]} features a frame where the other "
                        f"recordings have {width}; give all of an activity the same features"
                    )
                frames = in_column_order(
                    frames_of(name)[:, dropped[name] :], file.table.columns, columns
                )
                features, filled[name] = clean(frames, data)
        except UserError as error:
            findings.problems.append(str(error))
            continue
        findings.samples[name] = len(frames)
        if file.table.fps:
            findings.fps[name] = file.table.fps
        yield name, features

    ignored = sorted(
        {column or "(unnamed)" for file in parsed.values() for column in file.table.ignored}
    )
    if "columns" in axes:
        findings.notes.append(f"{axes.count('columns')} recordings have a column per frame")
    if usual_drop:
        findings.notes.append(f"left out {usual_drop} leading column(s) of index or time")
    if ignored:
        findings.notes.append(f"left out columns of text or labels: {', '.join(ignored)}")
    if gaps := [name for name, count in filled.items() if count]:
        findings.notes.append(
            f"filled {sum(filled.values())} missing values (NaN) by interpolation in {some(gaps)}"
        )


def some(names: list[str], most: int = 3) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
