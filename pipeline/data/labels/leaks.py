"""Find the columns of a feature file that only repeat its labels."""

from collections.abc import Mapping

import numpy as np

from pipeline.segments import NONE, Segments

AGREEMENT = 0.97  # boundaries may be a frame or two apart
Steady = Mapping[str, Mapping[str, Segments]]  # by recording, the columns that change in steps


def _shares(columns: list[Segments], truths: list[Segments], background: bool) -> np.ndarray:
    """The share of all frames with each value (rows) and label (columns).

    Without `background`, its frames are left out, provided that most frames remain.
    """
    pairs, lengths = [], []
    for column, truth in zip(columns, truths, strict=True):
        stops = np.union1d(column.stops, truth.stops)
        stops = stops[stops <= min(column.frames, truth.frames)]
        pairs.append(np.c_[column.at(stops - 1), truth.at(stops - 1)])
        lengths.append(np.diff(stops, prepend=0))
    cells, frames = np.vstack(pairs), np.concatenate(lengths)
    labelled = cells[:, 1] != NONE
    if not background and 2 * frames[labelled].sum() > frames.sum():
        cells, frames = cells[labelled], frames[labelled]
    values, labels = (np.unique(own, return_inverse=True)[1] for own in cells.T)
    counts = np.zeros((values.max() + 1, labels.max() + 1))
    np.add.at(counts, (values, labels), frames)
    return counts / counts.sum()


def _pair_up(shares: np.ndarray) -> bool:
    # Measured against the frames that the commonest label or value leaves to explain.
    missed = [
        (1 - shares.max(axis=axis).sum()) / max(1e-9, 1 - shares.sum(axis=axis).max())
        for axis in (0, 1)
    ]
    return min(shares.shape) > 1 and bool(max(missed) < 3 * (1 - AGREEMENT))


def find_leaks(steady: Steady, truth: Mapping[str, Segments]) -> list[str]:
    """Columns whose values pair up with the labels, alone or as a 0/1 column for each label."""
    leaks, indicators = [], {}
    for name in sorted(set.intersection(*(set(steady[own]) for own in truth)) if truth else ()):
        columns, truths = [steady[own][name] for own in truth], list(truth.values())
        shares = _shares(columns, truths, background=True)
        if min(shares.shape) < 2:
            continue
        # The label files may leave gaps where the column goes on.
        if _pair_up(shares) or _pair_up(_shares(columns, truths, background=False)):
            leaks.append(name)
        elif len(shares) == 2 and shares[1].max() > AGREEMENT * shares[1].sum():
            label = int(shares[1].argmax())
            if shares[1, label] > AGREEMENT * shares[:, label].sum():
                indicators[name] = label
    if len(set(indicators.values())) > 1:  # a single one may be a real switch
        leaks += indicators
    return sorted(leaks)
