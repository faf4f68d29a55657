"""Recognise a recording under the ways in which tables and benchmarks write its name."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import PureWindowsPath

from pipeline.data.layout import SUFFIXES, VIDEO_SUFFIXES


def _parts(name: str) -> tuple[str, ...]:
    """Its folders and stem, without letter case, file suffix or ActivityNet's `v_`."""
    path = PureWindowsPath(name.casefold())  # takes either slash
    stem = path.stem if path.suffix in (*SUFFIXES, *VIDEO_SUFFIXES) else path.name
    return (*path.parent.parts, stem.removeprefix("v_"))


def resolve(written: Iterable[str], known: Collection[str]) -> dict[str, str]:
    """For each written name that stands for exactly one known recording, that recording."""
    by_stem: dict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
    for name in known:
        by_stem[_parts(name)[-1]][name] = _parts(name)
    resolved = {}
    for name in written:
        parts = _parts(name)
        alike = by_stem[parts[-1]]
        # Folders must agree as far as both names have them.
        fitting = (n for n, own in alike.items() if own[-len(parts) :] == parts[-len(own) :])
        matches = [name] if name in alike else list(fitting)
        if len(matches) == 1:
            resolved[name] = matches[0]
    return resolved
