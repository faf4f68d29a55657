"""Keep a cache of models below a size, without taking a model from a run that needs it."""

import os
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from pipeline.support.files import PARTIAL, files_under, remove, total_size

MOST_BYTES = 5 * 10**9  # of the models that no current run uses
CLAIMS = ".claims"  # each run lists its entries there, and holds a lock for as long as it lives


@contextmanager
def claimed(entries: Sequence[Path]) -> Iterator[None]:
    """No run removes these entries of one cache meanwhile. At the end the cache is pruned."""
    folder = entries[0].parent
    claim = folder / CLAIMS / f"{uuid.uuid4().hex}.txt"
    claim.parent.mkdir(parents=True, exist_ok=True)
    pruning = FileLock(folder / CLAIMS / "pruning.lock")
    with FileLock(claim.with_suffix(".lock")):
        with pruning:
            claim.write_text("\n".join(entry.name for entry in entries), encoding="utf-8")
        yield
        with pruning:
            for entry in filter(Path.exists, entries):
                os.utime(entry)  # its last use
            _prune(folder)


def _claimed_names(folder: Path) -> set[str]:
    """Also clears away the claims of runs that have ended."""
    names = set()
    for claim in list((folder / CLAIMS).glob("*.txt")):
        try:
            with FileLock(claim.with_suffix(".lock"), blocking=False):
                claim.unlink()
        except Timeout:
            names.update(claim.read_text(encoding="utf-8").splitlines())
        else:
            remove(claim.with_suffix(".lock"))
    return names


def _size(entry: Path) -> int:
    return total_size(files_under(entry))


def _prune(folder: Path) -> None:
    """Least recently used first. Claimed entries may be changing, so they are not even measured."""
    in_use = _claimed_names(folder)
    for partial in list(folder.glob(f"{PARTIAL}*")):  # what killed runs left
        if partial.name.removeprefix(PARTIAL) not in in_use:
            remove(partial)
    idle = [path for path in folder.glob("[!.]*") if path.is_dir() and path.name not in in_use]
    total = 0
    for entry in sorted(idle, key=lambda path: path.stat().st_mtime_ns, reverse=True):
        total += _size(entry)
        if total > MOST_BYTES:
            remove(entry)
            remove(entry.with_suffix(".lock"))
