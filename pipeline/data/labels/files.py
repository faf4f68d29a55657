"""Find the files of labels, and the mappings from ids to names."""

from dataclasses import dataclass
from pathlib import Path

from pipeline.data.file_kinds import VIDEO_SUFFIXES, holds_signals, readable
from pipeline.data.listing import child, entries

LABEL_FOLDERS = (
    *("groundtruth", "ground_truth", "gt", "labels", "label"),
    *("annotations", "annotation", "transcriptions"),
)
DEEPEST = 3  # subfolders in a label folder
NOT_LABELS = (*VIDEO_SUFFIXES, ".pfsx")  # the last holds ELAN's preferences


@dataclass(frozen=True)
class LabelFile:
    path: Path
    activity: str | None  # where its folder says so


def label_files_in(path: Path, activity: str | None = None, depth: int = 0) -> list[LabelFile]:
    """One file, or the files of a label folder, which may have a subfolder per activity."""
    if not path.is_dir():
        return [LabelFile(path, activity and readable(activity))]
    found = []
    for entry in entries(path) if depth < DEEPEST else ():
        if entry.is_dir():
            found += label_files_in(entry, activity or entry.name, depth + 1)
        elif entry.suffix.lower() not in NOT_LABELS and entry.stem.lower() != "readme":
            found += label_files_in(entry, activity)
    return found


def is_mapping(path: Path) -> bool:
    """Whether a file among the labels is a mapping, unless a recording has its name."""
    return path.stem.lower().startswith("mapping")


def find_mappings(root: Path, name: str, labels: Path | None = None) -> list[Path]:
    """The nearest first. Those of single activities lie in subfolders."""
    homes = [root, child(root, "mapping"), labels or child(root, *LABEL_FOLDERS)]
    folders = [folder for folder in homes if folder and folder.is_dir()]
    folders += [own for folder in folders[1:] for own in entries(folder) if own.is_dir()]
    found = filter(None, (child(folder, name) for folder in folders))
    return [path for path in found if path.parent != root or not holds_signals(path)]
