"""Clips from plain feature sequences: short windows serve as chunks and as tracklets."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from pipeline.console import note
from pipeline.data.activity import in_column_order, read_activity, some
from pipeline.data.store import FeatureStore
from pipeline.errors import UserError, reading
from pipeline.states.clips import Clip
from pipeline.states.config import StatesConfig
from pipeline.states.limits import check_clip, check_total
from pipeline.video.extract import extracted_recordings


@dataclass(frozen=True)
class Form:
    """What a model expects of new clips."""

    widths: tuple[int, int]  # of chunks and of tracklets
    unit: str = "seconds"  # or frames, where no rate is known
    columns: list[str] | None = None


def _extracted_rates(files: Mapping[str, Path]) -> dict[str, float]:
    """The rates that `hvq extract` stored beside these features, if it made them."""
    paths = {name: path.resolve().with_suffix("") for name, path in files.items()}
    roots = {root for path in paths.values() for root in path.parents[1:3]}
    rates = {
        root / "features" / name: entry["fps"]
        for root in roots
        for name, entry in extracted_recordings(root).items()
    }
    return {name: rates[path] for name, path in paths.items() if path in rates}


def read_sequences(
    files: Mapping[str, Path], config: StatesConfig, scratch: Path, expected: Form | None
) -> tuple[list[Clip], Form]:
    data, extracted = config.data.for_sequences, _extracted_rates(files)
    if extracted:
        data = replace(data, frames_in="rows")
    width = expected.widths[0] if expected and not data.window else None
    with TemporaryDirectory(prefix=".partial-", dir=scratch) as folder:
        findings = read_activity(dict(files), {}, data, Path(folder) / "store", jobs=1, width=width)
        if findings.problems:
            raise UserError(findings.problems[0])
        for text in findings.notes:
            note(text)
        rates = dict.fromkeys(files, data.fps) if data.fps else extracted | findings.fps
        if not rates:
            note("no rate is known, so times are frame numbers; set data.fps for seconds")
        elif missing := [name for name in files if name not in rates]:
            raise UserError(f"only some clips state their rate, not {some(missing)}; set data.fps")

        store, hop = FeatureStore.open(Path(folder) / "store"), data.hop if data.window else 1
        columns = expected.columns if expected else store.columns
        lengths = config.clips.chunk_seconds, config.clips.tracklet_seconds
        clips, values = [], 0
        for name, frames in zip(store.recordings, store.sequences(), strict=True):
            ordered = in_column_order(frames, store.columns, columns)
            clip = Clip.from_sequence(name, ordered, rates.get(name, 1) / hop, *lengths)
            with reading(files[name], "export it again"):
                check_clip(len(clip.action_times), len(clip.tracklet_spans))
            values += clip.action_features.size + clip.tracklet_features.size
            check_total(values)
            clips.append(clip)
    return clips, Form((store.width, store.width), "seconds" if rates else "frames", columns)
