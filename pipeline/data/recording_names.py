"""Recognise a recording under the ways in which tools, tables and benchmarks write its name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import PureWindowsPath

from pipeline.data.file_kinds import (
    LABEL_SUFFIXES,
    SUFFIXES,
    VIDEO_SUFFIXES,
    readable,
    without_tracker,
)

# What the tables of detectors, annotators and benchmarks call their column of names.
RECORDING_COLUMN = ("recording", "clip", "video", "videoid", "observationid", "filename", "file")
FILE_SUFFIXES = (*SUFFIXES, *VIDEO_SUFFIXES, *LABEL_SUFFIXES, ".wav", ".mp3", ".flac")
# What tools and people add to a name to say which of a recording's files this is.
ROLE_WORDS = re.compile(
    r"([ _.-]+(labell?(s|ed)?|annot\w*|gt|ground.?truth|idt|phases?|steps|segments|events|"
    r"behaviou?rs?|boris|elan|audacity|aggregated|tabular|export|pred\w*|features?|feats|"
    r"poses?|keypoints|tracks|no focal subject|table\.\d+\.selections))+$"
    r"|^(labels?|annot\w*?|gt)[ _.-]+"
    r"|^0+(?=\d+$)"  # a spreadsheet drops the zeros before a number
)


def _parts(name: str, bare: bool) -> tuple[str, ...]:
    """Its folders and stem, without letter case, file suffix or ActivityNet's `v_`."""
    # macOS writes an accent apart from its letter. This kind of path takes either slash.
    path = PureWindowsPath(unicodedata.normalize("NFC", readable(name)))
    stem = path.stem if path.suffix.lower() in FILE_SUFFIXES else path.name
    stem = without_tracker(stem).casefold().removeprefix("v_")
    folders = (part.casefold() for part in path.parent.parts)
    return (*folders, ROLE_WORDS.sub("", stem) if bare else stem)


def resolve(written: Iterable[str], known: Collection[str]) -> dict[str, str]:
    """For each written name that stands for exactly one known recording, that recording."""
    written = set(written)
    resolved = {name: name for name in written & set(known)}
    for bare in (False, True):
        by_stem: dict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
        for name in known if len(resolved) < len(written) else ():
            own = _parts(name, bare)
            by_stem[own[-1]][name] = own
        for name in written - resolved.keys():
            parts = _parts(name, bare)
            # Folders must agree as far as both names have them.
            alike = by_stem[parts[-1]].items()
            matches = [n for n, own in alike if own[-len(parts) :] == parts[-len(own) :]]
            if len(matches) == 1:
                resolved[name] = matches[0]
    return resolved
