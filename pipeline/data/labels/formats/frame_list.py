"""A label per frame: one a line, or all on one line as MS-TCN writes its predictions."""

import re

from pipeline.data.labels.formats.annotation import Annotation, from_frames
from pipeline.support.errors import UserError

MSTCN_TITLE = "### Frame level recognition: ###"


def read(lines: list[str]) -> list[Annotation]:
    """The readings of the file; the recording's length decides between them."""
    if lines[0].strip().lower() == MSTCN_TITLE.lower():
        return [from_frames(" ".join(lines[1:]).split())]
    if len(lines) == 1:
        return [from_frames(re.split(r"[\s,;]+", lines[0].strip()))]
    if re.fullmatch(r"([\d.]+[ ,;\t]+){2}\S.*", lines[-1]):
        raise UserError("looks like a segment table without a header; add start,stop,label")
    if re.match(r"\d+[,;\t]\S", lines[-1]):  # frame numbers come first
        lines = [re.split(r"[,;\t]", line, maxsplit=1)[-1] for line in lines if line[:1].isdigit()]
    # A blank line is either a spacer or a frame without a label.
    filled = list(filter(str.strip, lines))
    return [from_frames(filled), *([from_frames(lines)] if len(filled) < len(lines) else [])]


def write(labels: list[str]) -> str:
    return f"{MSTCN_TITLE}\n{' '.join(labels)}\n"
