"""Read all the feature files of one activity into a store, noting every problem on the way."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from pipeline.data.config import Reading
from pipeline.data.features.arranging import arrange
from pipeline.data.features.column_notes import column_notes, steady_columns
from pipeline.data.features.containers.registry import read_container
from pipeline.data.features.extraction import Source
from pipeline.data.features.inventory import Inventory, ReadRecording, Remarks
from pipeline.data.features.orientation import Clues, Extent, orient
from pipeline.data.features.poses import as_trained
from pipeline.data.features.preparation import Preparer
from pipeline.data.features.signals import Signal
from pipeline.data.features.store import write_store
from pipeline.data.features.table import Array, Columns
from pipeline.data.features.windows import window_width
from pipeline.data.file_kinds import SUFFIXES, TEXT_SUFFIXES, readable
from pipeline.segments import Floats
from pipeline.support.errors import UserError, reading, some
from pipeline.support.files import scratch_in, total_size

PARALLEL_BYTES = 50 * 2**20  # less text than this is parsed before a worker has started


def _parse(
    path: Path, data: Reading, source: Source | None, spill: Path
) -> list[Signal] | UserError:
    """The signals' values stay on disk: in the file itself if it is a plain .npy."""
    try:
        with reading(path, f"save it again as one of {', '.join(SUFFIXES)}"):
            content = read_container(path, data)
            signals = arrange(content, Reading() if source else data)
    except UserError as error:
        return error
    if source:
        signals = [replace(signals[0], time_axis=0, clock=source.axis, video_frames=source.frames)]
    if path.suffix.lower() == ".npy" and isinstance(content, Array) and not signals[0].left_out:
        return [replace(signals[0], array=path)]
    return [signal.spilled(Path(f"{spill}-{at}.npy")) for at, signal in enumerate(signals)]


def _named(parsed: Mapping[str, list[Signal]]) -> Iterator[tuple[str, str, Signal]]:
    """Each signal with its recording's name and its file's. An id that is a name stands alone."""
    uses = Counter(signal.part or file for file, signals in parsed.items() for signal in signals)
    for file, signals in parsed.items():
        alone = all(uses[s.part] == 1 and not s.part.replace("_", "").isdigit() for s in signals)
        for signal in signals:
            own = signal.part if alone else f"{file}_{signal.part}"
            yield readable(own if signal.part else file), file, signal


def read_activity(
    files: Mapping[str, Path],
    extents: Mapping[str, Sequence[Extent]],
    sources: Mapping[Path, Source],
    data: Reading,
    store: Path,
    jobs: int,
    expected: Columns | None = None,
    leaks: Sequence[str] = (),
    one_rate: bool = True,
) -> Inventory:
    """`extents` is how far each file's labels reach, and `sources` holds those from video.

    `expected` is what a model takes, and `leaks` names columns that repeat the labels.
    With `one_rate`, recordings of different rates are brought to one.
    """
    inventory, data = Inventory(leaks=list(leaks)), as_trained(data, expected)
    text_bytes = total_size(p for p in files.values() if p.suffix.lower() in TEXT_SUFFIXES)
    with scratch_in(store.parent) as spills:
        results = Parallel(jobs if text_bytes > PARALLEL_BYTES else 1)(
            delayed(_parse)(path, data, sources.get(path), spills / str(index))
            for index, path in enumerate(files.values())
        )
        inventory.problems += [str(result) for result in results if isinstance(result, UserError)]
        parsed = {name: r for name, r in zip(files, results, strict=True) if isinstance(r, list)}
        signals: dict[str, Signal] = {}
        paths: dict[str, Path] = {}
        for name, file, signal in _named(parsed):
            if name in signals:
                both = f"{paths[name]} and {files[file]}"
                inventory.problems.append(f"{both} both hold a recording {name}; rename one")
            signals[name], paths[name] = signal, files[file]
        clues = [Clues(str(paths[n]), own, extents.get(n, ())) for n, own in signals.items()]
        width = expected.width // window_width(data.window) if expected else None
        try:
            axes = orient(clues, data.frames_in, width)
        except UserError as error:
            inventory.problems.append(str(error))
            return inventory
        for signal, axis in zip(signals.values(), axes, strict=True):
            signal.time_axis = axis
        if signals:
            preparer = Preparer(list(signals.values()), data, expected, leaks, one_rate)
            prepared = _prepared(signals, paths, preparer, inventory)
            write_store(store, prepared, lambda: preparer.columns)
            inventory.notes += column_notes(inventory, preparer.columns, expected)
        if turned := np.count_nonzero(axes):
            inventory.notes.append(f"{turned} recording(s) have a column per frame")
    return inventory


def _prepared(
    signals: Mapping[str, Signal],
    paths: Mapping[str, Path],
    preparer: Preparer,
    inventory: Inventory,
) -> Iterator[tuple[str, Floats]]:
    remarks, gaps = Remarks(), {}
    for name, signal in signals.items():
        try:
            with reading(paths[name], "export the recording again"):
                own = preparer.prepare(signal)
        except UserError as error:
            inventory.problems.append(str(error))
            continue
        steady = {} if signal.video_frames else steady_columns(signal, own)
        inventory.recordings[name] = ReadRecording(
            paths[name], signal.part, own.sampling, own.left_out, steady
        )
        remarks.add(name, *own.notes)
        gaps[name] = own.gaps
        yield name, own.features
    inventory.notes += remarks.notes()
    if gappy := [name for name, count in gaps.items() if count]:
        inventory.notes.append(
            f"filled {sum(gaps.values())} missing values (NaN) by interpolation in {some(gappy)}"
        )
