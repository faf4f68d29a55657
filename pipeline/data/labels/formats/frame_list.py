"""A label per frame: one a line, or all on one line as MS-TCN writes its predictions."""

import re
from dataclasses import replace

import numpy as np

from pipeline.data.features.column_names import LABEL
from pipeline.data.features.headings import words
from pipeline.data.labels.formats.annotation import Annotation, from_frames
from pipeline.data.labels.formats.label_rows import from_flags, from_moments
from pipeline.support.errors import UserError

MSTCN_TITLE = "### Frame level recognition: ###"
NUMBERED = re.compile(r"(\d+(?:\.\d+)?)\s*[\s,;]\s*([^\t,;]*)[\t,;]*")
ODD = re.compile(r"[\t\0{}<>=]|: |\d[,;:.|]|[,;|]\s*\d|\d\s+\d")
FLAGS = re.compile(r"[01](\.0*)?([ ,;\t]+[01](\.0*)?)+")


def _numbered(lines: list[str]) -> Annotation | None:
    """A frame number or a time before each label, perhaps under a header of unknown names."""
    if not NUMBERED.fullmatch(lines[-1].strip()):
        return None
    rows = [line.strip() for line in lines if line.strip(" \t,;")]
    rows = rows[not rows[0][0].isdigit() :]
    matches = [match for row in rows if (match := NUMBERED.fullmatch(row))]
    times = [float(match[1]) for match in matches]
    if len(set(times)) < len(rows):
        return None
    in_seconds = not all(time.is_integer() for time in times)
    found = from_moments(times, [match[2].strip('"') for match in matches], in_seconds)
    return replace(found, unit_stated=found.complete)


def from_array(labels: np.ndarray) -> Annotation:
    """A vector of labels, or frames × labels of 0 and 1."""
    if labels.ndim == 2 and labels.dtype.kind in "biuf" and np.isin(labels, (0, 1)).all():
        flags = labels if len(labels) >= labels.shape[1] else labels.T
        return from_frames(from_flags(flags > 0, list(map(str, range(flags.shape[1])))))
    if labels.ndim != 1:
        raise UserError(f"has shape {labels.shape}; give one label per frame")
    return from_frames("" if label == "nan" else label for label in labels.astype(str).tolist())


def _are_labels(distinct: set[str], count: int) -> bool:
    """Labels repeat. Lines that seldom do, and hold numbers or markup, are some other format."""
    odd = [line for line in distinct if ODD.search(line)]
    in_cells = len(odd) == len(distinct) and all(re.search(r"[,;|]", line) for line in odd)
    if in_cells or any("\t" in line or line.startswith(('{"', "[{")) for line in odd):
        return False
    return not odd or (len(odd) <= 100 and 2 * len(distinct) <= count)


def read(lines: list[str]) -> list[Annotation] | None:
    """The readings of the file; the recording's length decides between them."""
    if lines[0].strip().lower() == MSTCN_TITLE.lower():
        return [from_frames(" ".join(lines[1:]).split())]
    if len(lines) == 1 and not lines[0].lstrip().startswith(("{", "<")):
        return [from_frames(re.split(r"[\s,;]+", lines[0].strip()))]
    if LABEL.fullmatch(words(lines[0])) and lines.count(lines[0]) == 1:  # such as "Behaviour code"
        lines = lines[1:]
    # A blank line is either a spacer or a frame without a label.
    filled = list(filter(str.strip, lines))
    distinct = {line.strip() for line in set(filled)}
    if all(map(FLAGS.fullmatch, distinct)):
        return [from_array(np.array([re.split(r"[ ,;\t]+", own.strip()) for own in filled], float))]
    if numbered := _numbered(lines):
        return [numbered]
    if not _are_labels(distinct, len(filled)):
        return None
    readings = [from_frames(filled), *([from_frames(lines)] if len(filled) < len(lines) else [])]
    # pandas writes 0 above an unnamed column, and other headers are a word that never comes again.
    if filled[0] == "0" or filled.count(filled[0]) == 1:
        note = "took the labels' first line for a header"
        readings.append(replace(from_frames(filled[1:]), only_if_exact=True, note=note))
    return readings


def write(labels: list[str]) -> str:
    return f"{MSTCN_TITLE}\n{' '.join(labels)}\n"
