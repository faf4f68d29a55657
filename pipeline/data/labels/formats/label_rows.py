"""A row per moment: a time or frame number with a label, or with a 0/1 column for each label."""

import math
from dataclasses import replace

import numpy as np

from pipeline.data.labels.formats.annotation import Annotation, Choice, from_frames
from pipeline.data.labels.formats.label_table import LabelTable
from pipeline.data.rows import plain_name
from pipeline.support.errors import UserError

# DeepEthogram writes -1 in the frames that nobody has labelled yet.
FLAGS = {"1": 1, "1.0": 1, "true": 1, "0": 0, "0.0": 0, "false": 0, "": 0, "-1": -1}
MOMENTS = ("at_seconds", "at_ms", "at_ns", "at_time", "at_frames")
ONSETS = ("start", "start_seconds", "start_ms", "start_time", "start_frames")


def from_flags(flags: np.ndarray, names: list[str]) -> list[str]:
    """Each row's label, from rows × labels. A row without any is background."""
    unknown, flags = (flags < 0).all(axis=1), flags > 0
    if (both := np.flatnonzero(flags.sum(axis=1) > 1)).size:
        first, second = (names[at] for at in np.flatnonzero(flags[both[0]])[:2])
        raise UserError(
            f"row {both[0] + 1} has both {first} and {second}; give each frame one label, "
            "or score one column with data.tier"
        )
    chosen = np.where(flags.any(axis=1), flags.argmax(axis=1), len(names) + unknown)
    return np.array([*names, "background", "?"], object)[chosen].tolist()


def _labels(table: LabelTable, choice: Choice) -> list[str]:
    header = table.header
    taken = [header.positions.get(role) for role in (*MOMENTS, *ONSETS, "recording", "subject")]
    columns = [at for at, title in enumerate(header.titles) if title and at not in taken]
    if columns == [header.positions.get("label")] and not choice.tier:
        return table.cells(columns[0])
    cells = {at: table.cells(at) for at in columns}
    flags = {
        at: [FLAGS[cell.lower()] for cell in own]
        for at, own in cells.items()
        if any(own) and {cell.lower() for cell in set(own)} <= FLAGS.keys()
    }
    if chosen := [at for at in flags if header.names[at] == plain_name(choice.tier or "")]:
        flags = {chosen[0]: flags[chosen[0]]}
    elif not flags or (table.has("label") and len(flags) < max(2, len(columns))):
        return table.cells(table.label_column(choice))
    elif others := [at for at in columns if at not in flags and len(set(cells[at])) > 1]:
        if len(flags) > 1 and not choice.tier:
            titles = ", ".join(header.titles[at] for at in columns)
            raise UserError(
                f"has columns of 0 and 1 beside {header.titles[others[0]]}; remove one kind, "
                f"or set data.tier to the column that holds the labels ({titles})"
            )
        return table.cells(table.label_column(choice))
    return from_flags(np.array(list(flags.values())).T, [header.titles[at] for at in flags])


def from_moments(
    times: list[float], labels: list[str], in_seconds: bool, onsets: bool = False
) -> Annotation:
    """Rows at an even rate cover their interval. Sparse ones are changes of label, or points."""
    order = np.argsort(times, kind="stable")
    at, names = np.array(times)[order], np.array(labels, object)[order]
    steps, changes = np.diff(at), names[1:] != names[:-1]
    usual = float(np.median(steps)) if len(steps) else 0
    runs = 1 + changes.sum()
    dense = usual > 0 and np.mean(abs(steps - usual) < usual / 2) > 0.7 and runs < 0.8 * len(at)
    first = int(not in_seconds and at[0] == 1)
    at, note = at - first, ""
    if dense:
        stops = np.append(np.where(steps > 1.5 * usual, at[:-1] + usual, at[1:]), at[-1] + usual)
    elif onsets or at[0] == 0:
        stops, note = np.append(at[1:], math.inf), "each label lasts until the next"
    else:
        stops, note = at, "each label marks only the frame at its time"
    goes_on = ~changes & (stops[:-1] == at[1:]) & (steps > 0)
    firsts = np.flatnonzero(np.append(True, ~goes_on))
    lasts = np.append(firsts[1:], len(at)) - 1
    spans = list(zip(at[firsts].tolist(), stops[lasts].tolist(), names[firsts], strict=True))
    whole = bool(dense and not in_seconds and at[0] == 0 and (steps == usual).all())
    return Annotation(spans, in_seconds, complete=whole, first_frame=first, note=note)


def from_table(table: LabelTable, choice: Choice) -> Annotation:
    labels = _labels(table, choice)
    if not (roles := [role for role in (*MOMENTS, *ONSETS) if table.has(role)]):
        return from_frames(labels)

    def read(role: str) -> Annotation:
        times = table.times(role)
        whole = all(time.is_integer() for time in times) and not table.is_clocked(role)
        # A bare "time" in whole numbers may count frames as well as seconds.
        stated = role.endswith(("seconds", "ms", "ns", "frames")) or table.is_clocked(role)
        in_seconds = not role.endswith("frames") and (stated or not whole)
        found = from_moments(times, labels, in_seconds, role in ONSETS)
        return replace(found, unit_stated=stated, complete=found.complete and stated)

    frames = read("at_frames") if "at_frames" in roles[1:] else None
    return replace(read(roles[0]), in_frames=frames)
