"""Biovision motion capture: a skeleton, then a line of channel values for each frame."""

import re
from dataclasses import replace
from pathlib import Path

from pipeline.data.features.containers import text
from pipeline.data.features.table import Table
from pipeline.support.errors import UserError
from pipeline.support.files import read_text


def read(path: Path) -> Table:
    parts = re.split(r"Frame Time:\s*(\S+)", read_text(path, errors="replace"), maxsplit=1)
    if len(parts) < 3:
        raise UserError("has no 'Frame Time:' line; export the BVH file again")
    skeleton, interval, motion = parts
    joints = re.findall(r"(?:ROOT|JOINT)\s+(\S+)[^}]*?CHANNELS\s+\d+([^\r\n]*)", skeleton)
    header = " ".join(f"{joint}.{channel}" for joint, own in joints for channel in own.split())
    table = text.parse([header, *motion.strip().splitlines()], "skip")
    return replace(table, fps=float(f"{1 / float(interval):.4g}"))
