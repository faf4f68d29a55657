"""An output folder that users may keep their own files in. Only files of ours are ever replaced."""

import hashlib
import io
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from pipeline.support.errors import UserError
from pipeline.support.files import (
    PRIVATE,
    read_json,
    remove_partials,
    scratch_in,
    whole,
    write_json,
)

Content = bytes | Path
LEDGER = f"{PRIVATE}/written.json"


def _opened(content: Content) -> io.BufferedIOBase:
    return io.BytesIO(content) if isinstance(content, bytes) else content.open("rb")


def _hash(content: Content) -> str:
    with _opened(content) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def written_files(folder: Path) -> dict[str, list[str]]:
    """The files that commands wrote in a folder, by relative name, with their hashes."""
    cure = "without it no file here can be safely replaced, so choose another --out"
    return read_json(folder / LEDGER, cure) if (folder / LEDGER).exists() else {}


class OutputFolder:
    def __init__(self, root: Path, *inputs: Path) -> None:
        if root.exists() and not root.is_dir():
            raise UserError(f"--out {root} is a file; give a folder")
        if any(path.resolve() == root.resolve() for path in inputs):
            raise UserError(f"--out {root} is the input folder itself; choose another")
        self.root = root
        self.private = root / PRIVATE
        self._ledger = root / LEDGER

    @contextmanager
    def locked(self) -> Iterator[None]:
        lock = FileLock(self.private / "lock", timeout=0)
        try:
            lock.acquire()
        except Timeout:
            raise UserError(
                f"another command is writing to {self.root}; wait, or choose another --out"
            ) from None
        try:
            folders = {name.rpartition("/")[0] for name in written_files(self.root)}
            remove_partials(*(self.root / name for name in folders), *self.private.glob("**/"))
            yield
        finally:
            lock.release()

    def scratch(self) -> AbstractContextManager[Path]:
        """Hold the lock while you use it."""
        return scratch_in(self.private)

    def check_replaceable(
        self, names: Iterable[str], new: Mapping[str, str] | None = None
    ) -> dict[str, str]:
        """Returns the hashes of those that exist."""
        written = written_files(self.root)
        found = {name: _hash(self.root / name) for name in names if (self.root / name).exists()}
        for name, value in found.items():
            if value not in [*written.get(name, []), (new or {}).get(name)]:
                raise UserError(
                    f"{self.root / name} is not as hvq wrote it and would be lost; "
                    "move it, or choose another --out"
                )
        return found

    def write(
        self, files: Mapping[str, Content], outdated: Callable[[str], bool] = lambda name: False
    ) -> None:
        """Write files by relative name, and remove the `outdated` ones among our earlier files."""
        hashes = {name: _hash(content) for name, content in files.items()}
        present = self.check_replaceable(files, hashes)
        written = written_files(self.root)
        # Until all is written a file may be the old or the new one, and both are ours.
        write_json(
            self._ledger, written | {n: [*written.get(n, []), h] for n, h in hashes.items()}, None
        )
        for name, content in files.items():
            if present.get(name) == hashes[name]:
                continue
            with (
                _opened(content) as source,
                whole(self.root / name) as partial,
                partial.open("wb") as target,
            ):
                shutil.copyfileobj(source, target)
        for name in filter(outdated, written.keys() - files.keys()):
            path, ours = self.root / name, written.pop(name)
            if path.is_file() and _hash(path) in ours:
                path.unlink()
                if path.parent != self.root and not any(path.parent.iterdir()):
                    path.parent.rmdir()
        write_json(self._ledger, written | {name: [value] for name, value in hashes.items()}, None)
