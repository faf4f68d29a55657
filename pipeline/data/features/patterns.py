"""The names, patterns and ranges of data.columns."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from pipeline.support.errors import UserError, some


def _named(pattern: str, names: Sequence[str]) -> list[int]:
    """A name stands for itself, or for a pattern, or for the parts of a vector or a point."""
    wanted = pattern.casefold()
    if exact := [at for at, name in enumerate(names) if name == pattern]:
        return exact
    return [
        at
        for at, name in enumerate(map(str.casefold, names))
        if wanted in (name, re.sub(r"\s*[(\[].*", "", name))
        or any(fnmatchcase(name, wanted + more) for more in ("", ".*", "/*"))
    ]


def _ranged(pattern: str, names: Sequence[str]) -> list[int]:
    """2-5, 2..5 and first..last include both ends; 2:6 counts as Python does."""
    if pattern.isdigit():
        return [int(pattern)] if int(pattern) < len(names) else []
    for mark in ("..", ":", "-"):
        first, found, last = map(str.strip, pattern.partition(mark))
        if not found:
            continue
        if (first + last).isdigit():
            stop = int(last) + (mark != ":") if last else len(names)
            return list(range(int(first or 0), stop)) if stop <= len(names) else []
        if (firsts := _named(first, names)) and (lasts := _named(last, names)):
            return list(range(firsts[0], lasts[-1] + 1))
    return []


def matching(patterns: Sequence[str], names: Sequence[str], positions: bool = True) -> list[int]:
    """The positions that these names, patterns and ranges stand for, in the file's order."""
    found = (_named(own, names) or (_ranged(own, names) if positions else []) for own in patterns)
    return sorted({at for own in found for at in own})


def stated_columns(patterns: Sequence[str], names: Sequence[str], usual: Iterable[int]) -> set[int]:
    """What data.columns chooses. With only exclusions (`-name`), it is `usual` without them."""
    chosen, excluded = set[int](), set[int]()
    for pattern in patterns:
        excludes = pattern.startswith(("-", "!")) and pattern not in names
        if not (found := matching([pattern[excludes:]], names)):
            raise UserError(
                f"has no column {pattern[excludes:]}; set data.columns to some of "
                f"{some(names, 12)}, or to their positions from 0"
            )
        (excluded if excludes else chosen).update(found)
    if not (chosen := (chosen or set(usual)) - excluded):
        raise UserError("has no column left; set data.columns to leave out fewer")
    return chosen
