"""Read a whole data folder: features into stores, labels beside them, and all that is amiss."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.config import Config, Data
from pipeline.console import track
from pipeline.data.activity import Findings, read_activity, some
from pipeline.data.labels import (
    Found,
    Labelled,
    Vocabulary,
    check_length,
    closest,
    collect,
    read_mapping,
    to_segments,
)
from pipeline.data.layout import EXTRACTION, SUFFIXES, Layout
from pipeline.data.store import FeatureStore
from pipeline.errors import UserError, reading
from pipeline.files import digest, digest_code, read_json, remove, write_json
from pipeline.segments import Segments

Candidates = dict[str, list[Found]]  # by recording


@dataclass
class DataSet:
    stores: dict[str, FeatureStore] = field(default_factory=dict)
    truth: dict[str, Labelled] = field(default_factory=dict)
    fps: dict[str, dict[str, float]] = field(default_factory=dict)  # by activity and recording
    videos: dict[str, dict[str, str]] = field(default_factory=dict)  # likewise
    recipe: dict[str, Any] = field(default_factory=dict)  # the parameters that made the features
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def label_counts(self) -> dict[str, int]:
        """All that training may know of the labels: a count, where every recording has some."""
        return {
            activity: len(truth.names)
            for activity, truth in self.truth.items()
            if len(truth.recordings) == len(self.stores[activity].recordings)
        }


def read_dataset(
    layout: Layout, config: Config, stores: Path, stamps: Path, width: int | None = None
) -> DataSet:
    """Stores go under `stores`. A store whose stamp in `stamps` still holds is not read again.

    `width` is what a model expects of the files, as a clue to their orientation.
    """
    if not layout.recordings:
        raise UserError(f"{layout.root} holds no recordings; add {', '.join(SUFFIXES)} files")
    dataset = DataSet(problems=list(layout.problems))
    if layout.ignored:
        dataset.notes.append(f"not read: {some([path.name for path in layout.ignored])}")
    mapping = None
    try:
        mapping = read_mapping(layout.mapping) if layout.mapping and layout.label_files else None
    except UserError as error:
        dataset.problems.append(str(error))
    if layout.mapping is None and config.data.mapping != Data().mapping:
        dataset.problems.append(
            f"data.mapping={config.data.mapping}: {layout.root} has no such file"
        )
    candidates = _candidates(layout, config.data.tier, dataset)
    dataset.recipe = config.flat("data.window", "data.hop")
    extracted = _read_extraction(layout, dataset)
    if extracted:
        config = config.updated({"data.frames_in": "rows"})

    for stale in set(stores.glob("*")) - {stores / activity for activity in layout.recordings}:
        remove(stale)
    for activity, files in track(layout.recordings.items(), "Reading"):
        findings = _read_unless_stamped(
            files, candidates[activity], config, stores / activity, stamps, width
        )
        dataset.notes += [f"{activity}: {note}" for note in findings.notes]
        dataset.problems += findings.problems
        for name, timing in extracted.get(activity, {}).items():
            findings.fps[name], findings.video_frames[name] = timing
        if findings.samples:
            dataset.stores[activity] = FeatureStore.open(stores / activity)
            _add_labels(
                dataset, activity, candidates[activity], findings, Vocabulary(mapping), config.data
            )
    return dataset


def _read_extraction(layout: Layout, dataset: DataSet) -> dict[str, dict[str, Any]]:
    """Note the videos and settings that the features came from; return their rates and frames."""
    path = layout.root / EXTRACTION
    if not path.exists():
        return {}
    index, extracted = read_json(path), {}
    with reading(path, "extract the videos again"):
        dataset.recipe |= {f"extract.{key}": value for key, value in index["settings"].items()}
        for activity, files in layout.recordings.items():
            entries = index["recordings"]
            found = {n: e for n in files if (e := entries.get(f"{activity}/{n}") or entries.get(n))}
            dataset.videos[activity] = {name: entry["video"] for name, entry in found.items()}
            extracted[activity] = {name: (e["fps"], e["frames"]) for name, e in found.items()}
    return extracted


def _candidates(layout: Layout, tier: str | None, dataset: DataSet) -> dict[str, Candidates]:
    """The annotations that may belong to each recording, by activity."""
    homes = Counter(name for files in layout.recordings.values() for name in files)
    folded = {name.casefold(): name for name in homes}
    candidates: dict[str, Candidates] = {activity: {} for activity in layout.recordings}
    strays = []
    for written, annotations in collect(layout.label_files, tier, dataset.problems).items():
        spellings = written, written.removesuffix("_idt"), Path(written).stem
        name = (
            written
            if written in homes
            else next(filter(None, (folded.get(s.casefold()) for s in spellings)), "")
        )
        for found in annotations:
            activities = [
                activity for activity, files in layout.recordings.items() if name in files
            ]
            if len(activities) > 1 and found.activity:
                activities = [activity for activity in activities if activity == found.activity]
            if len(activities) > 1:
                dataset.problems.append(
                    f"{found.path}: {some(activities)} each have a recording {name}; "
                    "put their labels in a subfolder per activity"
                )
            elif activities:
                candidates[activities[0]].setdefault(name, []).append(found)
            else:
                strays.append(written)
    if strays:
        dataset.notes.append(f"labels without a recording: {some(sorted(set(strays)))}")
    return candidates


def _read_unless_stamped(
    files: dict[str, Path],
    candidates: Candidates,
    config: Config,
    store: Path,
    stamps: Path,
    width: int | None,
) -> Findings:
    lengths = {
        name: tuple(filter(None, (found.annotation.length for found in annotations)))
        for name, annotations in candidates.items()
    }
    stats = [(str(path.resolve()), path.stat()) for path in files.values()]
    stamp = digest(
        [(path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for path, stat in stats],
        lengths,
        width,
        config.flat("data.frames_in", "data.empty_rows", "data.window", "data.hop"),
        digest_code("data/*.py"),
    )
    stamp_file = stamps / f"{store.name}.json"
    try:
        stamped, existing = read_json(stamp_file), FeatureStore.open(store)
        if stamped["stamp"] == [stamp, existing.digest] and existing.is_whole():
            return Findings(**stamped["findings"])
    except (UserError, FileNotFoundError):
        pass  # not read before, or damaged since
    findings = read_activity(files, lengths, config.data, store, config.run.workers, width)
    if not findings.problems:
        stamped = {"stamp": [stamp, FeatureStore.open(store).digest], "findings": asdict(findings)}
        write_json(stamp_file, stamped, None)
    return findings


def _add_labels(
    dataset: DataSet,
    activity: str,
    candidates: Candidates,
    findings: Findings,
    vocabulary: Vocabulary,
    data: Data,
) -> None:
    hop = data.hop if data.window else 1
    rates = {
        name: rate for name in findings.samples if (rate := data.fps or findings.fps.get(name))
    }
    dataset.fps[activity] = {name: rate / hop for name, rate in rates.items()}

    labelled: dict[str, Segments] = {}
    trimmed = []
    for name, samples in findings.samples.items():
        if name not in candidates:
            continue
        frames = -(-samples // hop)
        # Labels may count the frames that are left, or those before windows and strides.
        source = findings.video_frames.get(name, samples)
        rate = rates[name] * source / samples if name in rates else None
        try:
            found = closest(candidates[name], source, frames)
            with reading(found.path, "check its starts and stops"):
                segments = to_segments(found.annotation, vocabulary, source, rate)
                if abs(segments.frames - source) <= abs(segments.frames - frames):
                    stops = np.ceil(segments.stops * samples / (source * hop))
                    segments = Segments.from_stops(stops, segments.values)
                check_length(segments.frames, frames, name)
        except UserError as error:
            dataset.problems.append(str(error))
            continue
        if segments.frames != frames:
            trimmed.append(name)
        labelled[name] = segments.trimmed(frames)

    if trimmed:
        dataset.notes.append(
            f"{activity}: labels and features differ slightly in length, so scoring is trimmed "
            f"to the shorter, in {some(trimmed)}"
        )
    if candidates and (missing := [name for name in findings.samples if name not in candidates]):
        dataset.notes.append(f"{activity}: no labels for {some(missing)}")
    truth = vocabulary.sorted(labelled)
    if truth.names:
        dataset.truth[activity] = truth
    elif labelled:
        dataset.notes.append(f"{activity}: the labels are all background, so nothing is scored")
