"""Notes, progress bars and errors, all on standard error."""

import multiprocessing
import sys
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sized
from contextlib import contextmanager
from io import TextIOWrapper
from typing import TypeVar, cast

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from pipeline.support.errors import UserError, some
from pipeline.support.gpu_memory import gpu_memory_explained
from pipeline.support.startup import tune_memory

Item = TypeVar("Item")

QUIET_SECONDS = 30  # between lines of progress in a log

# Markup is off because messages hold users' file and label names.
_console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def note(message: str) -> None:
    _console.print(message)


def note_names(findings: Mapping[str, Collection[str]]) -> None:
    """A note for each finding that applies to any names."""
    for finding, names in findings.items():
        if names:
            note(f"{finding}: {some(sorted(names), 10)}")


def _logged(items: Iterable[Item], title: str, total: int | None) -> Iterator[Item]:
    last = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() - last >= QUIET_SECONDS:
            note(f"{title}: {done}" + (f" of {total}" if total else ""))
            last = time.monotonic()


def track(items: Iterable[Item], title: str, total: int | None = None) -> Iterator[Item]:
    """Yield the items under a progress bar, or with a line now and then if there is no terminal."""
    if multiprocessing.parent_process() is not None:
        yield from items
        return
    if not _console.is_terminal:
        yield from _logged(items, title, len(items) if isinstance(items, Sized) else total)
        return
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    with Progress(*columns, TimeElapsedColumn(), console=_console, transient=True) as progress:
        yield from progress.track(items, total=total, description=title)


@contextmanager
def program() -> Iterator[None]:
    """Around a command or stage: a fault of the input or the system ends it with one line."""
    tune_memory()
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")  # names in any script
    try:
        with gpu_memory_explained():
            yield
    except (UserError, OSError) as error:
        _console.print("Error:", " ".join(str(error).splitlines()), style="red")
        raise SystemExit(1) from None
    except KeyboardInterrupt:
        note("Interrupted. Run the same command again to resume.")
        raise SystemExit(130) from None
