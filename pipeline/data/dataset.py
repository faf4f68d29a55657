"""Read a whole data folder: features into stores, labels beside them, and all that is amiss."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pipeline.config import Config
from pipeline.data.config import Data
from pipeline.data.features.activity import Findings, read_activity
from pipeline.data.features.extraction import Source, find_sources
from pipeline.data.features.store import FeatureStore
from pipeline.data.labels.labelled import (
    Labelled,
    Vocabulary,
    read_mapping,
)
from pipeline.data.labels.pairing import Candidates, find_candidates, fit_labels
from pipeline.data.layout import SUFFIXES, Layout
from pipeline.data.time_axis import Times, times_from_json
from pipeline.support.console import track
from pipeline.support.errors import UserError, some
from pipeline.support.files import digest, digest_code, read_json, remove, write_json


@dataclass
class DataSet:
    stores: dict[str, FeatureStore] = field(default_factory=dict)
    truth: dict[str, Labelled] = field(default_factory=dict)
    times: dict[str, Times] = field(default_factory=dict)
    videos: dict[str, dict[str, str]] = field(default_factory=dict)  # by activity and recording
    recipe: dict[str, Any] = field(default_factory=dict)  # the parameters that made the features
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def fps(self) -> dict[str, dict[str, float]]:
        return {a: {name: t.fps for name, t in own.items()} for a, own in self.times.items()}

    @property
    def label_counts(self) -> dict[str, int]:
        """All that training may know of the labels: a count, where every recording has some."""
        return {
            activity: len(truth.names)
            for activity, truth in self.truth.items()
            if len(truth.recordings) == len(self.stores[activity].recordings)
        }


def read_dataset(layout: Layout, config: Config, stores: Path, stamps: Path) -> DataSet:
    """Stores go under `stores`. A store whose stamp in `stamps` still holds is not read again."""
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
    data = config.data
    candidates = find_candidates(layout, data.tier, dataset.notes, dataset.problems)
    sources, params = find_sources(
        p for files in layout.recordings.values() for p in files.values()
    )
    dataset.recipe = config.flat("data.window", "data.hop") | params

    for stale in set(stores.glob("*")) - {stores / activity for activity in layout.recordings}:
        remove(stale)
    for activity, files in track(layout.recordings.items(), "Reading"):
        own = {path: sources[path] for path in files.values() if path in sources}
        if own:
            dataset.videos[activity] = {path.stem: source.video for path, source in own.items()}
        findings = _read_unless_stamped(
            files, candidates[activity], own, config, stores / activity, stamps
        )
        if findings.samples:
            dataset.stores[activity] = FeatureStore.open(stores / activity)
            dataset.times[activity] = times_from_json(findings.frame_rates(data))
            truth = fit_labels(candidates[activity], findings, Vocabulary(mapping), data)
            if truth.names:
                dataset.truth[activity] = truth
        dataset.notes += [f"{activity}: {note}" for note in findings.notes]
        dataset.problems += findings.problems
    return dataset


def _read_unless_stamped(
    files: dict[str, Path],
    candidates: Candidates,
    sources: dict[Path, Source],
    config: Config,
    store: Path,
    stamps: Path,
) -> Findings:
    lengths = {
        name: tuple(filter(None, (found.annotation.length for found in annotations)))
        for name, annotations in candidates.items()
    }
    stats = [(str(path.resolve()), path.stat()) for path in files.values()]
    stamp = digest(
        [(path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for path, stat in stats],
        lengths,
        [(source.fps, source.frames) for source in sources.values()],
        config.flat("data.frames_in", "data.empty_rows", "data.window", "data.hop"),
        digest_code("data/**/*.py"),
    )
    stamp_file = stamps / f"{store.name}.json"
    try:
        stamped, existing = read_json(stamp_file), FeatureStore.open(store)
        if stamped["stamp"] == [stamp, existing.digest] and existing.is_whole():
            return Findings(**stamped["findings"])
    except (UserError, FileNotFoundError):
        pass  # not read before, or damaged since
    findings = read_activity(files, lengths, sources, config.data, store, config.run.workers)
    if not findings.problems:
        stamped = {"stamp": [stamp, FeatureStore.open(store).digest], "findings": vars(findings)}
        write_json(stamp_file, stamped, None)
    return findings
