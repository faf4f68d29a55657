"""Find the recordings, label files and mapping in a data folder."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from pipeline.support.errors import UserError
from pipeline.support.files import PRIVATE

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
SUFFIXES = (".npy", ".npz", ".mat", *TEXT_SUFFIXES)
VIDEO_SUFFIXES = (
    *(".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mpg", ".mpeg"),
    *(".mts", ".m2ts", ".ts", ".wmv", ".flv", ".ogv", ".3gp"),
)
LABEL_FOLDERS = ("groundtruth", "labels")
NOT_ACTIVITIES = (*LABEL_FOLDERS, "mapping", "splits", "mlruns", "mlartifacts", "__pycache__")
NOT_RECORDINGS = (*LABEL_FOLDERS, "mapping", "readme", "license", "names")
SYSTEM_FILES = ("thumbs.db", "desktop.ini", "__macosx")
BREAKFAST_NAME = re.compile(r"P\d+_[a-z]+\d+_P\d+_([a-z]+)")


@dataclass(frozen=True)
class LabelFile:
    path: Path
    activity: str | None  # where its folder says so


@dataclass
class Layout:
    root: Path
    recordings: dict[str, dict[str, Path]] = field(default_factory=dict)  # by activity and name
    label_files: list[LabelFile] = field(default_factory=list)
    mapping: Path | None = None
    ignored: list[Path] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def entries(folder: Path) -> list[Path]:
    """In name order, without the files that operating systems and editors leave behind."""
    visible = (path for path in folder.iterdir() if not path.name.startswith((".", "~$")))
    return sorted(path for path in visible if path.name.lower() not in SYSTEM_FILES)


def child(folder: Path, *names: str) -> Path | None:
    """The entry with one of these names, in any letter case."""
    wanted = [name.lower() for name in names]
    return next((path for path in entries(folder) if path.name.lower() in wanted), None)


def breakfast_activity(recording: str) -> str | None:
    match = BREAKFAST_NAME.fullmatch(recording)
    return match[1] if match else None


def label_files_in(folder: Path, activity: str | None = None) -> list[LabelFile]:
    """The files of a label folder, which may have a subfolder per activity."""
    found = []
    for path in entries(folder):
        if not path.is_dir():
            if not path.stem.lower().startswith(("mapping", "readme")):
                found.append(LabelFile(path, activity))
        elif activity is None:
            found += label_files_in(path, path.name)
    return found


def _label_files(folder: Path, activity: str | None) -> list[LabelFile]:
    found = []
    for path in entries(folder):
        if path.stem.lower() in LABEL_FOLDERS:
            found += (
                label_files_in(path, activity) if path.is_dir() else [LabelFile(path, activity)]
            )
    return found


def find_mapping(root: Path, name: str) -> Path | None:
    folders = [root, child(root, "mapping"), child(root, *LABEL_FOLDERS)]
    found = (child(folder, name) for folder in folders if folder and folder.is_dir())
    return next(filter(None, found), None)


def _is_activity(path: Path) -> bool:
    skipped = path.name.lower() in NOT_ACTIVITIES or (path / PRIVATE).exists()
    return path.is_dir() and not skipped


def find_layout(root: Path, mapping: str) -> Layout:
    """Recordings lie in `root` or `root/features`, directly or in a subfolder per activity."""
    if not root.is_dir():
        raise UserError(f"{root} is not a folder; give the folder that holds the recordings")
    layout = Layout(root, label_files=_label_files(root, None), mapping=find_mapping(root, mapping))
    features = child(root, "features")
    features = features if features and features.is_dir() else root

    by_activity: dict[str, list[Path]] = defaultdict(list)
    for folder in filter(_is_activity, entries(features)):
        by_activity[folder.name] = _feature_files(folder, layout)
        layout.label_files += _label_files(folder, folder.name)
        layout.ignored += filter(_is_activity, entries(folder))
    layout.ignored += (path for path in entries(features) if (path / PRIVATE).is_dir())
    loose = _feature_files(features, layout)
    named = all(breakfast_activity(path.stem) for path in loose)
    for path in loose:
        activity = breakfast_activity(path.stem) if named else None
        by_activity[activity or root.resolve().name].append(path)

    for activity, paths in sorted(by_activity.items()):
        for path in sorted(paths, key=lambda path: path.stem):
            twin = layout.recordings.setdefault(activity, {}).setdefault(path.stem, path)
            if twin != path:
                layout.problems.append(
                    f"{twin} and {path} name the same recording; remove or rename one"
                )
    return layout


def _feature_files(folder: Path, layout: Layout) -> list[Path]:
    found: list[Path] = []
    for path in entries(folder):
        if path.is_dir() or path.stem.lower() in NOT_RECORDINGS or path == layout.mapping:
            continue
        (found if path.suffix.lower() in SUFFIXES else layout.ignored).append(path)
    return found
