"""Reading text, and writing files and folders whole or not at all."""

import csv
import hashlib
import io
import json
import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pipeline.support.errors import UserError, reading, writing

PACKAGE = Path(__file__).parents[1]
PRIVATE = ".hvq"  # in every output folder: caches, and the hash of each file that was written
PARTIAL = ".partial-"  # starts the name of whatever is still being written
FORMULA_STARTS = ("=", "+", "-", "@")


def read_text(path: Path, errors: str = "strict") -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a byte-order mark."""
    raw = path.read_bytes()
    return raw.decode(json.detect_encoding(raw), errors)


def total_size(paths: Iterable[Path]) -> int:
    """A link that leads nowhere counts as empty, and is left for its reader to report."""
    return sum(path.stat().st_size for path in paths if path.exists())


def check_size(path: Path, limit: int, cure: str) -> None:
    if path.stat().st_size > limit:
        size = f"{limit / 2**30:g} GiB" if limit >= 2**30 else f"{limit / 2**20:g} MiB"
        raise UserError(f"is larger than the limit of {size}; {cure}")


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def remove_partials(*folders: Path) -> None:
    """What killed commands left. Nothing else may be writing in these folders."""
    for partial in [path for folder in folders for path in folder.glob(f"{PARTIAL}*")]:
        remove(partial)


@contextmanager
def whole(path: Path, locked: bool = False) -> Iterator[Path]:
    """Yield a hidden sibling to write a file or folder at; it replaces `path` on success.

    For a caller that has `locked` out other writers, it also replaces what a killed one left.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(PARTIAL + (path.name if locked else uuid.uuid4().hex))
    if locked:
        remove(partial)
    try:
        with writing(path):
            yield partial
        if partial.is_dir():
            remove(path)
        partial.replace(path)
    finally:
        remove(partial)


@contextmanager
def scratch_in(parent: Path) -> Iterator[Path]:
    """A hidden temporary folder, on the disk where its content is headed."""
    parent.mkdir(parents=True, exist_ok=True)
    with writing(parent), TemporaryDirectory(prefix=PARTIAL, dir=parent.resolve()) as folder:
        yield Path(folder)


def write_bytes(path: Path, content: bytes) -> None:
    with whole(path) as partial:
        partial.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        write_bytes(folder / name, content)


def json_text(value: Any, indent: int | None = 2) -> str:
    return json.dumps(value, indent=indent, allow_nan=False) + "\n"


def write_json(path: Path, value: Any, indent: int | None = 2) -> None:
    write_text(path, json_text(value, indent))


def read_json(path: Path, cure: str = "run the command that writes it again") -> Any:
    with reading(path, cure):
        return json.loads(path.read_bytes())


def files_under(path: Path) -> list[Path]:
    return sorted(p for p in path.rglob("*") if p.is_file()) if path.is_dir() else [path]


def digest(*values: Any) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]


def digest_files(paths: Iterable[Path]) -> str:
    return digest([hashlib.sha256(path.read_bytes()).hexdigest() for path in paths])


def digest_code(*patterns: str) -> str:
    """A hash of this package's source files, so that caches do not outlive the code."""
    return digest_files(path for pattern in patterns for path in sorted(PACKAGE.glob(pattern)))


def as_text_cell(cell: Any) -> Any:
    """A leading quote stops a spreadsheet from taking a name for a formula."""
    return (
        f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS) else cell
    )


def from_text_cell(cell: str) -> str:
    return cell[1:] if cell and cell == as_text_cell(cell[1:]) else cell


def csv_text(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(as_text_cell, header))
    writer.writerows(map(as_text_cell, row) for row in rows)
    return text.getvalue()
