"""Read an annotation file of any known format."""

from pathlib import Path

import numpy as np

from pipeline.data.labels.formats import (
    activitynet,
    audacity,
    breakfast,
    elan,
    frame_list,
    tables,
    webvtt,
)
from pipeline.data.labels.formats.annotation import Annotation, from_frames
from pipeline.data.rows import MAX_BYTES
from pipeline.support.errors import UserError, reading
from pipeline.support.files import check_size, read_text

SUFFIXES = (".txt", ".csv", ".tsv", ".eaf", ".vtt", ".json", ".npy", ".labels")


def recording_name(path: Path) -> str:
    """Label files often have no suffix, and a recording's name may hold a dot."""
    return path.stem if path.suffix.lower() in SUFFIXES else path.name


def read_annotations(path: Path, tier: str | None = None) -> list[Annotation]:
    with reading(path, "save it as UTF-8 in one of the label formats"):
        check_size(path, MAX_BYTES, "give a segment table")
        match path.suffix.lower():
            case ".eaf":
                return elan.read(path.read_bytes(), tier)
            case ".vtt":
                return webvtt.read(read_text(path))
            case ".json":
                return activitynet.read(read_text(path))
            case ".npy":
                labels = np.load(path, mmap_mode="r").squeeze()
                if labels.ndim != 1:
                    raise UserError(f"has shape {labels.shape}; give one label per frame")
                return [from_frames(labels.astype(str).tolist())]
        lines = read_text(path).rstrip(" \r\n").splitlines()
        if not lines:
            raise UserError("is empty; remove it or add the labels")
        found = (
            read(lines) for read in (breakfast.read, tables.read, audacity.read, frame_list.read)
        )
        annotations = next(annotations for annotations in found if annotations is not None)
        if not annotations:
            raise UserError("has a header and no rows; remove it or add the labels")
        return annotations
