"""Recognise a recording under the ways in which tables and benchmarks write its name."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable


def _spellings(name: str) -> list[str]:
    """From the closest to the loosest: any letter case, no folder, no suffix, no `v_`."""
    path = name.casefold().replace("\\", "/")
    bare = re.sub(r"\.[a-z][a-z0-9]{1,3}$", "", path)
    stem = bare.rpartition("/")[2]
    return [name, path, bare, stem, stem.removeprefix("v_")]  # ActivityNet's videos are v_<id>


def resolve(written: Iterable[str], known: Collection[str]) -> dict[str, str]:
    """For each written name that stands for exactly one known recording, that recording."""
    indexes: list[dict[str, list[str]]] = [defaultdict(list) for _ in _spellings("")]
    for name in known:
        for index, spelling in zip(indexes, _spellings(name), strict=True):
            index[spelling].append(name)
    resolved = {}
    for name in written:
        matches = (index.get(s) for index, s in zip(indexes, _spellings(name), strict=True))
        closest = next(filter(None, matches), [])
        if len(closest) == 1:
            resolved[name] = closest[0]
    return resolved
