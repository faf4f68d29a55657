"""Find the videos, label files and models that extraction reads, with no video library."""

from importlib.util import find_spec
from pathlib import Path

from pipeline.data.file_kinds import VIDEO_SUFFIXES
from pipeline.data.labels.files import LABEL_FOLDERS, is_mapping
from pipeline.data.layout import NOT_ACTIVITIES
from pipeline.data.listing import child, entries, visible_files
from pipeline.support.errors import UserError, reading
from pipeline.support.files import PRIVATE, read_json, read_text
from pipeline.video.config import Extract

PUBLIC_FILES = "rgb_imagenet.pt", "flow_imagenet.pt"


def require_extra() -> None:
    if not all(map(find_spec, ("av", "cv2", "huggingface_hub"))):
        raise UserError("video needs more libraries; install this package with its video extra")


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES and not path.is_dir()


def _top(root: Path) -> Path:
    inner = child(root, "videos")
    return inner if inner and inner.is_dir() else root


def _subfolders(folder: Path) -> list[Path]:
    folders = (path for path in entries(folder) if path.is_dir())
    return [
        f for f in folders if f.name.lower() not in NOT_ACTIVITIES and not (f / PRIVATE).exists()
    ]


def find_videos(root: Path) -> dict[str, Path]:
    """By `[<activity>/]<recording>`: one file, or the videos of `root` and of its subfolders.

    If there is a `root/videos`, it stands for `root`.
    """
    if not root.is_dir():
        return {root.stem: root} if root.exists() and is_video(root) else {}
    top = _top(root)
    videos: dict[str, Path] = {}
    for folder in (top, *_subfolders(top)):
        for path in filter(is_video, entries(folder)):
            twin = videos.setdefault(path.relative_to(top).with_suffix("").as_posix(), path)
            if twin != path:
                raise UserError(f"{twin} and {path} name the same recording; remove or rename one")
    return videos


def require_videos(root: Path) -> dict[str, Path]:
    if not root.exists():
        raise UserError(f"{root} does not exist; give a folder of videos")
    if videos := find_videos(root):
        return videos
    raise UserError(
        f"{root} holds no videos; put {', '.join(VIDEO_SUFFIXES)} files in it or in its subfolders"
    )


def find_label_files(root: Path) -> dict[str, Path]:
    """Label and mapping files, by the name that each takes in a data folder."""
    if not root.is_dir():
        return {}
    homes = {root: ""} | {folder: f"features/{folder.name}/" for folder in _subfolders(_top(root))}
    return {
        prefix + path.relative_to(home).as_posix(): path
        for home, prefix in homes.items()
        for entry in entries(home)
        if entry.stem.lower() in LABEL_FOLDERS or is_mapping(entry)
        for path in visible_files(entry)
        if not is_video(path)
    }


def stamp(path: Path) -> list[tuple[str, int, int]]:
    """What changes when a file, or a file in a folder, is replaced; found without reading it."""
    stats = ((file.name, file.stat()) for file in visible_files(path) if file.exists())
    return [(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats]


def public_files(weights: Path) -> list[Path]:
    """The state dicts of pytorch-i3d that a file or folder stands for."""
    files = [weights] if weights.suffix == ".pt" else [weights / name for name in PUBLIC_FILES]
    return [] if (weights / "model.json").exists() else list(filter(Path.is_file, files))


def read_class_names(file: Path, count: int) -> list[str]:
    """A name on each line. Without the file, classes go by their numbers."""
    if not file.exists():
        return [str(number) for number in range(count)]
    with reading(file, "save it as UTF-8, with one class name on each line"):
        names = [line.strip() for line in read_text(file).splitlines() if line.strip()]
        if len(names) != count:
            raise UserError(f"has {len(names)} names; give one line for each of {count} classes")
    return names


def with_model(settings: Extract) -> Extract:
    """A trained classifier brings its own family, and the flow method that it has learned."""
    if settings.weights and public_files(Path(settings.weights)):
        return settings.updated({"backbone": "i3d"})
    if not settings.weights or not (file := Path(settings.weights) / "model.json").is_file():
        return settings
    description = read_json(file)
    with reading(file, "set extract.weights to a model of hvq classify train"):
        design = description["design"]
        flow = "none" if settings.flow == "none" else design["flow"]
        return settings.updated({"backbone": design["family"], "flow": flow})
