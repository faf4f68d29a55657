"""The `y` of `Segmenter.fit`: labels in memory, turned into examples."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.config import Config
from pipeline.data.features.in_memory import InMemory
from pipeline.data.labels.labelled import BACKGROUND, UNMARKED
from pipeline.segmentation.examples import UNKNOWN, Examples
from pipeline.segmentation.lessons import drawn, every_name
from pipeline.segments import NONE
from pipeline.support.errors import UserError

Labels = NDArray[Any]  # whole numbers, or text


def chosen_labels(y: Any, recordings: int, config: Config) -> dict[int, Any]:
    """By recording, the labels to learn from: all that there are, or `train.examples` of them."""
    asked = config.train.examples
    y = [None] * recordings if y is None else list(y)
    if len(y) != recordings:
        raise UserError(
            f"y has {len(y)} entries for {recordings} recordings; give each its labels, or None"
        )
    labelled = [str(index) for index, labels in enumerate(y) if labels is not None]
    if asked and not labelled:
        raise UserError("train.examples needs labels; pass them to fit as y")
    if isinstance(asked, int):
        labelled = drawn(labelled, asked, config.seed, "y")
    elif isinstance(asked, list):
        if unfit := set(asked) - set(labelled):
            raise UserError(f"train.examples: y has no labels at {min(unfit)}; count from 0")
        labelled = asked
    return {index: y[index] for index in sorted(map(int, labelled))}


def _label(value: Any) -> int | str | None:
    """None where nobody marked the row, and NONE for background."""
    if isinstance(value, str):  # in an array of text, -1 and NaN have become text too
        text = value.strip()
        return None if text in UNMARKED else NONE if text.lower() in BACKGROUND else text
    if not isinstance(value, Real | np.bool_) or np.isnan(number := float(value)):
        return None  # also None and the missing values of pandas
    if not number.is_integer() or number < UNKNOWN:
        raise UserError(f"y has the label {value}; use text, numbers from 0, -1 or None")
    return None if number == UNKNOWN else int(number)


def examples_in(
    chosen: dict[int, Any], given: Sequence[Any], read: InMemory, config: Config
) -> tuple[Examples, list[int] | list[str]]:
    """The examples, and the label of each of their steps."""
    rows = {}
    for index, labels in chosen.items():
        values = np.asarray(labels, object)
        if values.shape != (len(given[index]),):
            raise UserError(
                f"y: recording {index} has {len(given[index])} rows, but its labels have the shape "
                f"{values.shape}; give one label for each row"
            )
        rows[index] = list(map(_label, values.tolist()))
    held: set[Any] = {label for own in rows.values() for label in own} - {None, NONE}
    if len(set(map(type, held))) > 1:
        raise UserError("y mixes text and numbers; use one kind of label")
    classes = sorted(held)
    unmarked = UNKNOWN if config.train.unmarked == "unknown" else NONE
    step_of = {None: unmarked, NONE: NONE} | {label: step for step, label in enumerate(classes)}
    frames = {}
    for index, own in rows.items():
        steps, places = np.array([step_of[label] for label in own]), read.frame_of_row[index]
        frames[index] = np.full(len(read.features[index]), UNKNOWN)
        if places is None:
            places = np.arange(len(steps)) * len(frames[index]) // len(steps)
        frames[index][places[steps != UNKNOWN]] = steps[steps != UNKNOWN]
    return Examples(frames, len(classes)), classes


def classes_of(labels: Sequence[Any], steps: int) -> Labels:
    """What each step is called: its label, or for a discovered one something that no label is."""
    if labels and isinstance(labels[0], str):
        return np.array(every_name(dict(enumerate(labels)), steps))
    free = max(labels, default=-1) + 1
    return np.array([*labels, *range(free, free + steps - len(labels))])
