"""Read all the feature files of one activity into a store, noting every problem on the way."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import mode

import numpy as np
from joblib import Parallel, delayed

from pipeline.data.config import Reading
from pipeline.data.features.extraction import Source
from pipeline.data.features.orientation import Clues, orient
from pipeline.data.features.reader import as_table, clean, read_table
from pipeline.data.features.store import write_store
from pipeline.data.features.table import Columns, Table, in_column_order, leading_clocks
from pipeline.data.features.windows import window_width
from pipeline.data.layout import TEXT_SUFFIXES
from pipeline.segments import Floats
from pipeline.support.errors import UserError, reading, some
from pipeline.support.files import scratch_in

PARALLEL_BYTES = 50 * 2**20  # less text than this is parsed before a worker has started


@dataclass
class Findings:
    """What reading showed, besides the features."""

    samples: dict[str, int] = field(default_factory=dict)  # rows of each recording, before windows
    fps: dict[str, float] = field(default_factory=dict)
    video_frames: dict[str, int] = field(default_factory=dict)  # where rows came from video
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def rates(self, data: Reading) -> dict[str, float]:
        """Rows a second, where the parameters or the files state them."""
        return {name: rate for name in self.samples if (rate := data.fps or self.fps.get(name))}

    def frame_rates(self, data: Reading) -> dict[str, float]:
        """The same for the frames that windows make of the rows."""
        return {name: rate / data.samples_a_frame for name, rate in self.rates(data).items()}


@dataclass(frozen=True)
class _Parsed:
    path: Path
    shape: tuple[int, ...]
    table: Table  # without its values
    array_file: Path  # holds those: the file itself if it is an .npy
    clocks: dict[str, int]  # leading index or time columns, for either orientation

    def values(self) -> Floats:
        return as_table(np.load(self.array_file, mmap_mode="r")).values


def _parse(path: Path, data: Reading, source: Source | None, spill: Path) -> _Parsed | UserError:
    try:
        table = read_table(path, data)
    except UserError as error:
        return error
    if source:
        table = replace(table, frames_in="rows", fps=source.fps)
    elif data.frames_in != "auto":
        table = replace(table, frames_in=data.frames_in)
    values = table.values
    if path.suffix.lower() == ".npy":
        spill = path
    else:
        np.save(spill, values)
    clocks = {"rows": leading_clocks(values), "columns": leading_clocks(values.T)}
    return _Parsed(path, values.shape, replace(table, values=np.empty(0)), spill, clocks)


def read_activity(
    files: Mapping[str, Path],
    label_lengths: Mapping[str, tuple[int, ...]],
    sources: Mapping[Path, Source],
    data: Reading,
    store: Path,
    jobs: int,
    expected: Columns | None = None,
) -> Findings:
    """`sources` holds the files that came from video, and `expected` is what a model takes."""
    findings = Findings()
    if expected and data.window:
        expected = replace(expected, width=expected.width // window_width(data.window))
    text_bytes = sum(p.stat().st_size for p in files.values() if p.suffix.lower() in TEXT_SUFFIXES)
    with scratch_in(store.parent) as spills:
        results = Parallel(jobs if text_bytes > PARALLEL_BYTES else 1)(
            delayed(_parse)(path, data, sources.get(path), spills / f"{index}.npy")
            for index, path in enumerate(files.values())
        )
        findings.problems += [str(result) for result in results if isinstance(result, UserError)]
        parsed = {name: r for name, r in zip(files, results, strict=True) if isinstance(r, _Parsed)}
        if parsed:
            try:
                axes = _axes(parsed, label_lengths, expected)
            except UserError as error:
                findings.problems.append(str(error))
            else:
                names = (expected and expected.names) or next(iter(parsed.values())).table.columns
                cleaned = _cleaned(parsed, axes, names, expected, data, findings)
                write_store(store, cleaned, names)
    findings.video_frames = {
        n: sources[path].frames for n, path in files.items() if path in sources
    }
    return findings


def _axes(
    parsed: dict[str, _Parsed],
    label_lengths: Mapping[str, tuple[int, ...]],
    expected: Columns | None,
) -> list[str]:
    clues = [
        Clues(str(f.path), f.shape, f.table.frames_in, f.clocks, label_lengths.get(name, ()))
        for name, f in parsed.items()
    ]
    files = list(parsed.values())
    return orient(clues, lambda index: files[index].values(), expected.width if expected else None)


def _cleaned(
    parsed: dict[str, _Parsed],
    axes: list[str],
    columns: list[str] | None,
    expected: Columns | None,
    data: Reading,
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
    width = expected.width if expected else mode(full[name] - clocks[name] for name in parsed)
    dropped = {name: full[name] - width for name in parsed}
    usual_drop = mode(max(0, min(dropped[name], clocks[name])) for name in parsed)
    others = "the model takes" if expected else "the other recordings have"

    filled: dict[str, int] = {}
    for name, file in parsed.items():
        try:
            with reading(file.path, "export the recording again"):
                if not 0 <= dropped[name] <= max(clocks[name], usual_drop):
                    raise UserError(
                        f"has {full[name] - clocks[name]} features a frame where {others} {width}; "
                        "give every recording the same features, or set data.frames_in"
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

    if "columns" in axes:
        findings.notes.append(f"{axes.count('columns')} recording(s) have a column per frame")
    if usual_drop:
        findings.notes.append(f"left out {usual_drop} leading column(s) of index or time")
    findings.notes += _header_notes(parsed, columns or [])
    if gaps := [name for name, count in filled.items() if count]:
        findings.notes.append(
            f"filled {sum(filled.values())} missing values (NaN) by interpolation in {some(gaps)}"
        )


def _header_notes(parsed: dict[str, _Parsed], columns: list[str]) -> Iterator[str]:
    if ignored := {c or "(unnamed)" for file in parsed.values() for c in file.table.ignored}:
        yield f"left out columns of text or labels: {', '.join(sorted(ignored))}"
    wanted = {column.lower() for column in columns}
    headers = {name: {c.lower() for c in file.table.columns or []} for name, file in parsed.items()}
    if renamed := [name for name, own in headers.items() if own and wanted and own != wanted]:
        yield f"took the columns of {some(renamed)} by position: they are not named {some(columns)}"
