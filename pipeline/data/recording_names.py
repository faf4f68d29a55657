"""Recognise a recording under the ways in which tables and benchmarks write its name."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import PureWindowsPath

from pipeline.data.layout import SUFFIXES, VIDEO_SUFFIXES

# What the tables of detectors, annotators and benchmarks call their column of names.
RECORDING_COLUMN = ("recording", "clip", "video", "videoid", "observationid", "filename", "file")


def _parts(name: str) -> tuple[str, ...]:
    """Its folders and stem, without letter case, file suffix or ActivityNet's `v_`."""
    path = PureWindowsPath(name.casefold())  # takes either slash
    stem = path.stem if path.suffix in (*SUFFIXES, *VIDEO_SUFFIXES) else path.name
    return (*path.parent.parts, stem.removeprefix("v_"))


def resolve(written: Iterable[str], known: Collection[str]) -> dict[str, str]:
    """For each written name that stands for exactly one known recording, that recording."""
    written = set(written)
    resolved = {name: name for name in written & set(known)}
    by_stem: dict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
    for name in known if len(resolved) < len(written) else ():
        own = _parts(name)
        by_stem[own[-1]][name] = own
    for name in written - resolved.keys():
        parts = _parts(name)
        # Folders must agree as far as both names have them.
        alike = by_stem[parts[-1]].items()
        matches = [n for n, own in alike if own[-len(parts) :] == parts[-len(own) :]]
        if len(matches) == 1:
            resolved[name] = matches[0]
    return resolved
