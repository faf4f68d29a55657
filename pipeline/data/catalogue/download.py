"""Fetch a catalogue data set into the shared cache, laid out as a data folder."""

import os
import shutil
import tarfile
import zipfile
from pathlib import Path
from typing import Any

from filelock import FileLock

from pipeline.data.catalogue.data_sets import CATALOGUE, DRIVE_FILE, Archive
from pipeline.data.catalogue.hapt import convert_hapt
from pipeline.data.file_kinds import SUFFIXES
from pipeline.data.labels.files import LABEL_FOLDERS
from pipeline.data.listing import visible_files
from pipeline.support.errors import UserError, first_line, reading
from pipeline.support.files import scratch_in, whole

RETRIES = 3
TIMEOUT_SECONDS = 60


def cache_folder() -> Path:
    return Path(os.environ.get("HVQ_CACHE") or Path.home() / ".cache" / "hvq").resolve()


def fetch(name: str) -> Path:
    """The data set's folder, downloaded and unpacked on first use."""
    root = cache_folder() / name
    downloads = cache_folder() / "downloads"
    downloads.mkdir(parents=True, exist_ok=True)
    with FileLock(downloads / f".{name}.lock"):
        if root.is_dir():
            return root
        archives = [_download(archive, downloads) for archive in CATALOGUE[name].archives]
        with whole(root, locked=True) as partial, scratch_in(partial) as scratch:
            for archive in archives:
                _unpack(archive, scratch / archive.name)
            if name == "hapt":
                convert_hapt(scratch, partial)
            else:
                _arrange(scratch, partial, name)
            if not (partial / "features").is_dir():
                raise UserError(
                    f"{archives[0]} holds no feature files; unpack and arrange it yourself, "
                    "and give that folder as data.root"
                )
    return root


def _is_archive(path: Path) -> bool:
    return zipfile.is_zipfile(path) or tarfile.is_tarfile(path)


def _download_file(url: str, path: Path) -> None:
    import gdown

    gdown.download(
        url, str(path), resume=True, retries=RETRIES, timeout=TIMEOUT_SECONDS, use_cookies=False
    )


def _download_folder(url: str, folder: Path) -> None:
    """Without the videos, which are large and not needed. Files that are there are kept."""
    import gdown

    listed: list[Any] = gdown.download_folder(
        url, skip_download=True, quiet=True, timeout=TIMEOUT_SECONDS, use_cookies=False
    )
    folder.mkdir(exist_ok=True)
    for file in listed:
        path = folder / file.path
        if "videos" not in Path(file.path).parts and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            _download_file(DRIVE_FILE + file.id, path)


def _download(archive: Archive, downloads: Path) -> Path:
    path = downloads / archive.file
    if path.exists():
        return path
    by_hand = f"fetch {archive.url} by hand, save it as {path}, and run again"
    mirror = os.environ.get("HVQ_MIRROR")
    if archive.needs_account and not mirror:
        raise UserError(f"{archive.file} needs an account; {by_hand}")
    import gdown

    url = f"{mirror.rstrip('/')}/{archive.file}" if mirror else archive.url
    unchecked = path.with_name(f"{path.name}.unchecked")
    try:
        (_download_folder if archive.is_folder and not mirror else _download_file)(url, unchecked)
    except (
        gdown.exceptions.DownloadError,
        gdown.exceptions.FileURLRetrievalError,
        OSError,
    ) as error:
        raise UserError(
            f"could not download {archive.file} ({first_line(error)}); {by_hand}"
        ) from error
    # Hosts answer with a web page when a quota is used up.
    if not (unchecked.is_dir() or _is_archive(unchecked)):
        unchecked.unlink()
        raise UserError(f"{url} did not send an archive; {by_hand}")
    return unchecked.replace(path)


def _unpack(archive: Path, folder: Path) -> None:
    """Both libraries keep every entry inside `folder`."""
    with reading(archive, "delete it and run again"):
        if archive.is_dir():
            shutil.copytree(archive, folder)
        elif zipfile.is_zipfile(archive):
            with zipfile.ZipFile(archive) as zipped:
                zipped.extractall(folder)
        else:
            with tarfile.open(archive) as tar:
                tar.extractall(folder, filter="data")


def _arrange(unpacked: Path, root: Path, name: str) -> None:
    """Archives wrap their folders in others, so files are sorted by the folders they lie in."""
    files = list(visible_files(unpacked))
    if any("fixed_order" in path.parts for path in files):  # Desktop Assembly has other variants
        files = [
            path
            for path in files
            if not any(p.endswith("_order") and p != "fixed_order" for p in path.parts)
        ]
    for path in files:
        folders = [part.lower() for part in path.relative_to(unpacked).parts[:-1]]
        if "videos" in folders:
            continue
        if "mapping" in folders or path.name.startswith("mapping"):
            target = root / "mapping" / path.name
        elif set(folders) & set(LABEL_FOLDERS) or folders[0].endswith("-labels"):
            target = root / "groundTruth" / path.name
        elif path.suffix.lower() in SUFFIXES and not path.stem.lower().startswith("readme"):
            target = root / "features" / _activity(path.relative_to(unpacked), name) / path.name
        else:
            continue
        if target.exists():
            raise UserError(
                f"the {name} archives hold {path.name} twice; unpack and arrange them yourself, "
                "and give that folder as data.root"
            )
        target.parent.mkdir(parents=True, exist_ok=True)
        path.replace(target)


def _activity(path: Path, name: str) -> str:
    if name == "breakfast":
        return path.stem.rsplit("_", 1)[-1]
    known = CATALOGUE[name].activities
    return next((a for a in known if a in path.parts or path.stem.startswith(a)), name)
