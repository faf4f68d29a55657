"""Read an annotation file of any known format."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np

from pipeline.data import workbook
from pipeline.data.file_kinds import LABEL_SUFFIXES, SUFFIXES, unread_form
from pipeline.data.labels.formats import (
    activitynet,
    audacity,
    boris,
    breakfast,
    elan,
    elan_text,
    frame_list,
    label_studio,
    praat,
    span_lines,
    tables,
    via,
    webvtt,
)
from pipeline.data.labels.formats.annotation import Annotation, Choice
from pipeline.data.labels.formats.label_table import LabelTable
from pipeline.data.rows import MAX_BYTES
from pipeline.support.errors import UserError, reading
from pipeline.support.files import check_size, read_text

UNKNOWN = (
    "is in no known label format; save it as a table with the columns start, stop and label "
    "(or start_seconds and stop_seconds), or with a label a line, or move it away"
)


def _table(lines: list[str], choice: Choice) -> list[Annotation] | None:
    if not (table := LabelTable.find(lines)):
        return None
    return (boris if boris.recognises(table) else tables).read(table, choice)


def _json(path: Path, choice: Choice) -> list[Annotation]:
    document = json.loads(text := read_text(path))
    if isinstance(document, dict) and document.keys() & {"database", "results"}:
        return activitynet.read(text)
    tasks = document if isinstance(document, list) else [document]
    if tasks and all(isinstance(task, str | int) for task in tasks):
        return [frame_list.from_array(np.array(tasks))]
    if tasks and all(isinstance(task, dict) and task.keys() & {"id", "data"} for task in tasks):
        return label_studio.read(tasks, choice)
    if isinstance(document, dict) and document.keys() >= {"project", "metadata"}:
        raise UserError("is a VIA project; export 'Only Temporal Segments as CSV' instead")
    raise UserError(UNKNOWN)


BY_SUFFIX: dict[str, Callable[[Path, Choice], list[Annotation]]] = {
    ".eaf": lambda path, choice: elan.read(path.read_bytes(), choice),
    ".textgrid": lambda path, choice: praat.read(read_text(path), choice),
    ".vtt": lambda path, _: webvtt.read(read_text(path)),
    ".json": _json,
    ".npy": lambda path, _: [frame_list.from_array(np.load(path, mmap_mode="r").squeeze())],
}
# Tried in this order on any other file. Each returns None for lines that are not its own.
BY_CONTENT: tuple[Callable[[list[str], Choice], list[Annotation] | None], ...] = (
    via.read,
    lambda lines, _: breakfast.read(lines),
    elan_text.read,
    _table,
    lambda lines, _: audacity.read(lines),
    lambda lines, _: span_lines.read(lines),
    lambda lines, _: frame_list.read(lines),
)


def recording_name(path: Path) -> str:
    """Label files often have no suffix, and a recording's name may hold a dot."""
    return path.stem if path.suffix.lower() in LABEL_SUFFIXES else path.name


def read_annotations(path: Path, choice: Choice | None = None) -> list[Annotation]:
    choice, suffix = choice or Choice(), path.suffix.lower()
    with reading(path, "save it as UTF-8 in one of the label formats"):
        check_size(path, MAX_BYTES, "give a segment table")
        if said := unread_form(path):
            raise UserError(said)
        if suffix in SUFFIXES and suffix not in LABEL_SUFFIXES:
            raise UserError(f"labels are not read from {suffix} files; save them as CSV or .npy")
        if suffix in BY_SUFFIX:
            return BY_SUFFIX[suffix](path, choice)
        text = "\n".join(workbook.read_lines(path)) if suffix == ".xlsx" else read_text(path)
        if not (lines := text.rstrip(" \r\n").splitlines()):
            raise UserError("is empty; remove it or add the labels")
        if not (found := next(filter(None, (read(lines, choice) for read in BY_CONTENT)), None)):
            raise UserError(UNKNOWN)
        return found
