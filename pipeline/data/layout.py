"""Find the recordings, label files and mappings in a data folder."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from pipeline.data.file_kinds import (
    SUFFIXES,
    describes_recordings,
    holds_signals,
    is_label_file,
    is_tracker_extra,
    readable,
    unread_form,
    without_tracker,
)
from pipeline.data.labels.files import (
    LABEL_FOLDERS,
    LabelFile,
    find_mappings,
    is_mapping,
    label_files_in,
)
from pipeline.data.listing import child, entries
from pipeline.data.result_tables import TABLES
from pipeline.support.errors import UserError
from pipeline.support.files import PRIVATE
from pipeline.support.output import written_files

NOT_ACTIVITIES = (*LABEL_FOLDERS, "mlruns", "mlartifacts", "__pycache__")
# These are passed over unless they hold signals.
SIDE_FOLDERS = ("mapping", "splits")
SIDE_TABLES = ("names", "metadata", "participants", "subjects")  # which a note names
SIDE_FILES = ("mapping", "readme", "license", *SIDE_TABLES)
BREAKFAST_NAME = re.compile(r"P\d+_[a-z]+\d+_P\d+_([a-z]+)")


@dataclass
class Layout:
    root: Path
    recordings: dict[str, dict[str, Path]] = field(default_factory=dict)  # by activity and name
    label_files: list[LabelFile] = field(default_factory=list)
    mapping: Path | None = None
    own_mappings: dict[str, Path] = field(default_factory=dict)  # of single activities
    ignored: list[Path] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def breakfast_activity(recording: str) -> str | None:
    match = BREAKFAST_NAME.fullmatch(recording)
    return match[1] if match else None


def _own_files(folder: Path, top: bool = False) -> list[Path]:
    """Without what a command wrote there, which may be the `--out` of `hvq predict`.

    At the `top`, other commands may have written the data itself, as `hvq extract` does.
    """
    written = written_files(folder)
    predicted = not written.keys().isdisjoint(TABLES)
    ours = {folder / name.partition("/")[0] for name in written if predicted or not top}
    return [path for path in entries(folder) if path not in ours]


def _is_activity(path: Path) -> bool:
    if not path.is_dir() or path.name.lower() in NOT_ACTIVITIES:
        return False
    if (path / PRIVATE).exists() or path.name.lower() in SIDE_FOLDERS:
        return any(holds_signals(own) for own in _own_files(path) if not own.is_dir())
    return True


def _sort_entries(folder: Path, activity: str | None, layout: Layout) -> list[Path]:
    """The feature files directly in a folder. Its labels and other files go to `layout`."""
    found: list[Path] = []
    paths = _own_files(folder, activity is None)
    stems = {path.stem for path in paths}
    for path in paths:
        stem = path.stem.lower()
        if stem in LABEL_FOLDERS or (not path.is_dir() and is_label_file(path, stems)):
            layout.label_files += label_files_in(path, activity)
        elif path.is_dir() or path == layout.mapping:
            continue
        elif (stem in SIDE_FILES or is_mapping(path)) and not holds_signals(path):
            if stem in SIDE_TABLES:
                layout.ignored.append(path)
        elif path.suffix.lower() not in SUFFIXES or is_tracker_extra(path):
            layout.ignored.append(path)
        else:
            (layout.ignored if describes_recordings(path, stems) else found).append(path)
    return found


def _by_name(paths: list[Path], layout: Layout) -> dict[str, Path]:
    """Trackers save a recording in several files, of which the filtered one is taken."""
    alike = defaultdict(list)
    for path in paths:
        alike[without_tracker(readable(path.stem))].append(path)
    named: dict[str, Path] = {}
    for name, twins in alike.items():
        runs = {readable(path.stem).removesuffix("_filtered") for path in twins}
        if len(runs) == 1 and name not in runs:
            twins.sort(key=lambda path: not path.stem.endswith("_filtered"))
            layout.ignored += twins[1:]
            del twins[1:]
        for path in twins:
            twin = named.setdefault(name if len(twins) == 1 else readable(path.stem), path)
            if twin != path:
                layout.problems.append(
                    f"{twin} and {path} name the same recording; remove or rename one, "
                    "or move it to a folder called labels if it holds labels"
                )
    for name in list(named):
        if (plain := name.removesuffix("_filtered")) != name and plain in named:
            layout.ignored.append(named[plain])
            named[plain] = named.pop(name)
    return dict(sorted(named.items()))


def _add_labels(layout: Layout, labels: str | None, mappings: list[Path]) -> None:
    """`data.labels` stands in for the labels that the folder holds."""
    if labels:
        given = Path(labels)
        if not given.exists():
            raise UserError(f"data.labels={labels} does not exist; give a folder or file of labels")
        layout.label_files = label_files_in(given)
    names = {name for files in layout.recordings.values() for name in files}
    layout.label_files = [
        file for file in layout.label_files if file.path.stem in names or not is_mapping(file.path)
    ]
    labelling = {file.path for file in layout.label_files if is_mapping(file.path)}
    mappings = [path for path in mappings if path not in labelling]
    layout.label_files = [file for file in layout.label_files if file.path not in mappings]
    layout.mapping = next(iter(mappings), None)
    layout.own_mappings = {own.parent.name: own for own in mappings if own.parent != layout.root}


def find_layout(root: Path, mapping: str, labels: str | None = None) -> Layout:
    """Recordings lie in `root` or `root/features`, directly or in a subfolder per activity."""
    if not root.is_dir():
        raise UserError(f"{root} is not a folder; give the folder that holds the recordings")
    elsewhere = Path(labels).resolve() if labels else None
    mappings = find_mappings(root, mapping, elsewhere)
    layout = Layout(root, mapping=next(iter(mappings), None))
    features = child(root, "features")
    features = features if features and features.is_dir() else root
    if features != root:
        layout.ignored += _sort_entries(root, None, layout)
        beside = (path for path in entries(root) if path != features and _is_activity(path))
        layout.ignored += (path for path in beside if path.name.lower() not in ("videos", "motion"))
        layout.ignored = [path for path in layout.ignored if path.name != "extraction.json"]

    by_activity: dict[str, list[Path]] = defaultdict(list)
    for folder in entries(features):
        if _is_activity(folder) and folder.resolve() != elsewhere:
            by_activity[folder.name] = _sort_entries(folder, folder.name, layout)
            layout.ignored += filter(_is_activity, _own_files(folder))
        elif (folder / PRIVATE).is_dir() and folder.name.lower() not in LABEL_FOLDERS:
            layout.ignored.append(folder)
    loose = _sort_entries(features, None, layout)
    named = all(breakfast_activity(path.stem) for path in loose)
    for path in loose:
        activity = breakfast_activity(path.stem) if named else None
        by_activity[activity or root.resolve().name].append(path)

    for activity, paths in sorted(by_activity.items()):
        if own := [path for path in paths if not elsewhere or path.resolve() != elsewhere]:
            layout.recordings[readable(activity)] = _by_name(own, layout)
    _add_labels(layout, labels, mappings)
    return layout


def no_recordings(layout: Layout) -> UserError:
    """The error for a folder without recordings, which names a form that is not read."""
    for path in layout.ignored:
        if said := unread_form(path):
            return UserError(f"{path} {said}")
    return UserError(f"{layout.root} holds no recordings; add {', '.join(SUFFIXES)} files")
