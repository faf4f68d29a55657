"""Tell from a file's name, and at need its first lines, what it holds."""

import json
import re
from collections.abc import Collection
from pathlib import Path

from pipeline.data.rows import find_table
from pipeline.data.text_layout import NUMBER, find_separator, split_line

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
SUFFIXES = (".npy", ".npz", ".mat", *TEXT_SUFFIXES, ".parquet", ".xlsx", ".h5", ".hdf5", ".bvh")
VIDEO_SUFFIXES = (
    *(".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mpg", ".mpeg"),
    *(".mts", ".m2ts", ".ts", ".wmv", ".flv", ".ogv", ".3gp"),
)
ONLY_LABELS = (".eaf", ".textgrid", ".vtt", ".labels")
LABEL_SUFFIXES = (*TEXT_SUFFIXES, *ONLY_LABELS, ".json", ".npy", ".xlsx")
LABEL_ENDING = re.compile(r".+[ _.-](labels?|annotations?|ground.?truth)", re.IGNORECASE)
# These endings mean labels only beside a recording of the rest of the name.
COMPANION = re.compile(r"(?P<recording>.+)[ _.-](gt|events|segments)", re.IGNORECASE)
SMALL = 2**20  # bytes; tables about the recordings are no larger

# DeepLabCut adds its network to a video's name. SLEAP puts its project's name before it.
TRACKER = re.compile(
    r"(?P<dlc>.+?)((DLC|DeepCut)_.*shuffle\d+|(DLC)?_superanimal_).*"
    r"|(.*\.\d{3}_)?(?P<sleap>.+)\.analysis",
    re.DOTALL,
)
UNREAD = {  # by the end of the name: what it is, and the cure
    "_keypoints.json": ("OpenPose's output", "put each video's points in one CSV, a row a frame"),
    ".slp": ("a SLEAP project", "export its analysis HDF5 or CSV"),
    ".boris": ("a BORIS project", "export its aggregated events"),
    ".xls": ("an old Excel workbook", "save it as .xlsx or CSV"),
    ".ods": ("an OpenDocument spreadsheet", "save it as .xlsx or CSV"),
    ".c3d": ("C3D motion capture", "export it as CSV"),
    ".edf": ("an EDF recording", "export it as CSV or .npy"),
    ".nwb": ("an NWB file", "export its series as CSV or .npy"),
    ".pkl": ("a pickle, which is never loaded", "save it as .npy or CSV"),
    ".pt": ("a pickle, which is never loaded", "save it as .npy or CSV"),
    ".wav": ("sound", "save a spectrogram of it as .npy"),
}


def readable(name: str) -> str:
    """A file's name as text. Bytes that are not UTF-8 are taken for Latin-1."""
    return re.sub("[\udc80-\udcff]", lambda byte: chr(ord(byte[0]) - 0xDC00), name)


def without_tracker(stem: str) -> str:
    """The name of the video that a pose tracker's file was made from."""
    match = TRACKER.fullmatch(stem)
    return (match["dlc"] or match["sleap"]).rstrip("_") or stem if match else stem


def unread_form(path: Path) -> str | None:
    """What to say of a file in a known form that is not read."""
    found = (form for ending, form in UNREAD.items() if path.name.lower().endswith(ending))
    return next((f"is {what}, and is not read; {cure}" for what, cure in found), None)


def is_label_file(path: Path, stems: Collection[str] = ()) -> bool:
    """Whether a file among the recordings holds labels. `stems` are those of its neighbours."""
    suffix, companion = path.suffix.lower(), COMPANION.fullmatch(path.stem)
    named = LABEL_ENDING.fullmatch(path.stem) or (companion and companion["recording"] in stems)
    return suffix in ONLY_LABELS or (suffix in LABEL_SUFFIXES and bool(named))


def is_tracker_extra(path: Path) -> bool:
    """Whether this is DeepLabCut's table of bone lengths, which lies beside that of points."""
    return path.stem.endswith("_skeleton") and without_tracker(path.stem) != path.stem


def _top_lines(path: Path, size: int) -> list[str] | None:
    """The filled lines within the first bytes of a text file."""
    if path.suffix.lower() not in TEXT_SUFFIXES or not path.is_file():
        return None
    with path.open("rb") as file:
        top = file.read(size)
    lines = top.decode(json.detect_encoding(top), "replace").splitlines()
    return list(filter(str.strip, lines if len(top) < size or len(lines) < 2 else lines[:-1]))


def holds_signals(path: Path) -> bool:
    """Whether a file with a name such as `names` or `mapping` is a recording all the same."""
    if (lines := _top_lines(path, SMALL)) is None:
        return path.suffix.lower() in SUFFIXES
    cells = split_line(lines[-1][:1000], find_separator(lines[-1:])) if lines else []
    numbers = [cell for cell in cells if NUMBER.fullmatch(cell)]
    measured = len(numbers) > 2 or not all(cell.lstrip("-").isdigit() for cell in numbers)
    return measured and 2 * len(numbers) > len(cells)


def describes_recordings(path: Path, stems: Collection[str]) -> bool:
    """Whether a file is a table of groups, or a list of recordings such as a test split."""
    if not (top := _top_lines(path, 1024)):
        return False
    if Path(top[0].strip()).stem in stems and not NUMBER.fullmatch(top[0].strip()):
        return True
    if "group" not in "".join(top).lower():
        return False
    lines = _top_lines(path, SMALL) or []
    names = ("recording", "clip", "video", "videoid", "filename", "file", "trial", "name")
    rows = find_table(lines, {"recording": names, "group": ("group",)}, "group") or {}
    recordings = [row.get("recording") for row in rows.values()]
    return bool(rows) and None not in recordings and 2 * len(set(recordings)) > len(recordings)
