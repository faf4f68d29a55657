"""List a user's folder as they see it."""

from collections.abc import Iterator
from pathlib import Path

SYSTEM_FILES = ("thumbs.db", "desktop.ini", "__macosx")


def entries(folder: Path) -> list[Path]:
    """In name order, without the files that operating systems and editors leave behind."""
    visible = (path for path in folder.iterdir() if not path.name.startswith((".", "~$")))
    return sorted(path for path in visible if path.name.lower() not in SYSTEM_FILES)


def child(folder: Path, *names: str) -> Path | None:
    """The entry with one of these names, in any letter case."""
    wanted = [name.lower() for name in names]
    return next((path for path in entries(folder) if path.name.lower() in wanted), None)


def visible_files(path: Path) -> Iterator[Path]:
    """The file itself, or all the files in a folder and its subfolders."""
    if path.is_dir():
        for entry in entries(path):
            yield from visible_files(entry)
    else:
        yield path
