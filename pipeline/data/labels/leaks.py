"""Find the columns of a feature file that only repeat its labels."""

from collections.abc import Mapping

import numpy as np

from pipeline.segments import Segments

AGREEMENT = 0.97  # boundaries may be a frame or two apart
Steady = Mapping[str, Mapping[str, Segments]]  # by recording, the columns that change in steps


def _shares(columns: list[Segments], truths: list[Segments]) -> np.ndarray:
    """The share of all frames with each value (rows) and label (columns)."""
    pairs, lengths = [], []
    for column, truth in zip(columns, truths, strict=True):
        stops = np.union1d(column.stops, truth.stops)
        stops = stops[stops <= min(column.frames, truth.frames)]
        pairs.append(np.c_[column.at(stops - 1), truth.at(stops - 1)])
        lengths.append(np.diff(stops, prepend=0))
    values, labels = (np.unique(own, return_inverse=True)[1] for own in np.vstack(pairs).T)
    counts = np.zeros((values.max() + 1, labels.max() + 1))
    np.add.at(counts, (values, labels), np.concatenate(lengths))
    return counts / counts.sum()


def find_leaks(steady: Steady, truth: Mapping[str, Segments]) -> list[str]:
    """Columns whose values pair up with the labels, alone or as a 0/1 column for each label."""
    leaks, indicators = [], {}
    for name in sorted(set.intersection(*(set(steady[own]) for own in truth)) if truth else ()):
        shares = _shares([steady[own][name] for own in truth], list(truth.values()))
        # Measured against the frames that the commonest label or value leaves to explain.
        missed = [
            (1 - shares.max(axis=axis).sum()) / max(1e-9, 1 - shares.sum(axis=axis).max())
            for axis in (0, 1)
        ]
        if min(shares.shape) < 2:
            continue
        if max(missed) < 3 * (1 - AGREEMENT):
            leaks.append(name)
        elif len(shares) == 2 and shares[1].max() > AGREEMENT * shares[1].sum():
            label = int(shares[1].argmax())
            if shares[1, label] > AGREEMENT * shares[:, label].sum():
                indicators[name] = label
    return sorted(leaks + list(indicators) * (len(set(indicators.values())) > 1))
