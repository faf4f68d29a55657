"""Read a whole data folder: features into stores, labels beside them, and all that is amiss."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pipeline.config import Config
from pipeline.data.activity_reader import ActivityReader, read_activities
from pipeline.data.config import Data
from pipeline.data.features.extraction import find_sources
from pipeline.data.features.inventory import Inventory, ReadRecording
from pipeline.data.features.orientation import Extent
from pipeline.data.features.store import FeatureStore
from pipeline.data.file_kinds import readable, unread_form
from pipeline.data.labels.fitting import fit_labels
from pipeline.data.labels.formats.annotation import Choice
from pipeline.data.labels.labelled import Labelled, Vocabulary, read_mapping
from pipeline.data.labels.leaks import find_leaks
from pipeline.data.labels.pairing import Found, collect, pair
from pipeline.data.layout import Layout, no_recordings
from pipeline.data.time_axis import Times
from pipeline.support.errors import UserError, some
from pipeline.support.files import remove


@dataclass
class DataSet:
    stores: dict[str, FeatureStore] = field(default_factory=dict)
    truth: dict[str, Labelled] = field(default_factory=dict)
    times: dict[str, Times] = field(default_factory=dict)
    recordings: dict[str, dict[str, ReadRecording]] = field(
        default_factory=dict
    )  # by activity, name
    videos: dict[str, dict[str, str]] = field(default_factory=dict)  # likewise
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


def _extents(candidates: Mapping[str, list[Found]]) -> dict[str, list[Extent]]:
    return {
        name: [Extent(n, own.annotation.complete) for own in found if (n := own.annotation.length)]
        for name, found in candidates.items()
    }


def _known_names(files: dict[str, Path], inventory: Inventory) -> dict[str, str]:
    """A recording from a table of many also goes by its bare id."""
    parts = [own.part for own in inventory.recordings.values()]
    ids = {own.part: name for name, own in inventory.recordings.items() if own.part}
    unique = ids if len(ids) == sum(map(bool, parts)) else {}
    # A file that could not be read keeps its labels, so that they are not called stray.
    read = {own.path for own in inventory.recordings.values()}
    unread = [name for name, path in files.items() if path not in read]
    return unique | {name: name for name in (*unread, *inventory.recordings)}


def _vocabulary(layout: Layout, activity: str, problems: list[str]) -> Vocabulary:
    path = layout.own_mappings.get(activity, layout.mapping)
    try:
        return Vocabulary(read_mapping(path) if path and layout.label_files else None)
    except UserError as error:
        problems.append(str(error))
        return Vocabulary(None)


def _once_per_cause(problems: list[str]) -> list[str]:
    """Problems that differ only in their file and numbers are said for the first of them."""
    alike: dict[str, list[str]] = defaultdict(list)
    for problem in dict.fromkeys(problems):
        path, _, cause = problem.partition(": ")
        own_name = rf"(?<!\w){re.escape(Path(path).stem)}(?!\w)|\d+"
        alike[re.sub(own_name, "", cause) or problem].append(problem)
    said = []
    for first, *others in alike.values():
        names = [Path(other.partition(": ")[0]).name for other in others]
        said.append(f"{first} (likewise {some(names)})" if others else first)
    return said


def _settings_problems(layout: Layout, data: Data) -> list[str]:
    problems = []
    if layout.mapping is None and data.mapping != Data().mapping:
        problems.append(f"data.mapping={data.mapping}: {layout.root} has no such file")
    for activity in data.steps if isinstance(data.steps, dict) else ():
        if activity not in layout.recordings:
            problems.append(
                f"data.steps names {activity}, which is no activity; "
                f"use {some(list(layout.recordings), 20)}"
            )
    return problems


def _unread_notes(layout: Layout) -> list[str]:
    names = [readable(path.relative_to(layout.root).as_posix()) for path in layout.ignored]
    forms = {said: path.name for path in reversed(layout.ignored) if (said := unread_form(path))}
    notes = [f"not read: {some(names, 10)}"] * bool(names)
    return notes + [f"not read: {name} {said}" for said, name in forms.items()]


def read_dataset(layout: Layout, config: Config, stores: Path, stamps: Path) -> DataSet:
    """Stores go under `stores`. A store whose stamp in `stamps` still holds is not read again."""
    if not layout.recordings:
        raise no_recordings(layout)
    data = config.data
    problems = [*layout.problems, *_settings_problems(layout, data)]
    annotations = collect(layout.label_files, Choice(data.tier, data.subject), problems)
    names = {activity: {name: name for name in own} for activity, own in layout.recordings.items()}
    by_file = pair(annotations, names).candidates
    sources, params = find_sources(p for own in layout.recordings.values() for p in own.values())
    dataset = DataSet(recipe=data.recipe | params, notes=_unread_notes(layout))

    for stale in set(stores.glob("*")) - {stores / activity for activity in layout.recordings}:
        remove(stale)
    readers = {}
    for name, files in layout.recordings.items():
        videos = {path: sources[path] for path in files.values() if path in sources}
        if videos:
            dataset.videos[name] = {n: videos[p].video for n, p in files.items() if p in videos}
        extents = _extents(by_file[name])
        stamp = stamps / f"{name}.json"
        readers[name] = ActivityReader(files, extents, videos, config, stores / name, stamp)
    found = read_activities(readers, config.run.workers)
    names = {name: _known_names(own.files, found[name]) for name, own in readers.items()}

    pairing = pair(annotations, names)
    problems += pairing.problems
    if pairing.strays:
        dataset.notes.append(
            f"labels without a recording: {some(pairing.strays)}; name a file after its "
            "recording, or give it a column called recording"
        )
    for name, inventory in found.items():
        labelling = Inventory(inventory.recordings)
        vocabulary = _vocabulary(layout, name, problems)
        truth = fit_labels(pairing.candidates[name], labelling, vocabulary, data)
        steady = {recording: own.steady for recording, own in inventory.recordings.items()}
        if (leaks := find_leaks(steady, truth.recordings)) != inventory.leaks:
            inventory = readers[name].read(leaks)
        if inventory.recordings:
            dataset.stores[name] = FeatureStore.open(stores / name)
            dataset.times[name], dataset.recordings[name] = inventory.times, inventory.recordings
            dataset.truth |= {name: truth} if truth.names else {}
        dataset.notes += [f"{name}: {note}" for note in (*inventory.notes, *labelling.notes)]
        problems += inventory.problems + labelling.problems
    dataset.problems = _once_per_cause(problems)
    return dataset
