"""Read loose recordings that share their features, for commands that keep no store."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipeline.data.config import Reading
from pipeline.data.features.activity import read_activity
from pipeline.data.features.extraction import find_sources
from pipeline.data.features.store import FeatureStore
from pipeline.data.features.table import Columns
from pipeline.data.time_axis import Times
from pipeline.segments import Floats
from pipeline.support.console import note, note_names
from pipeline.support.errors import UserError

DEFINING = ("extract.backbone", "extract.flow")  # with another value, the columns mean other things


@dataclass(frozen=True)
class Unlabelled:
    features: dict[str, Floats]
    files: dict[str, Path]  # a table may hold many recordings
    times: Times
    columns: Columns
    recipe: dict[str, Any]  # the parameters that made the features

    @property
    def fps(self) -> dict[str, float]:
        return {name: axis.fps for name, axis in self.times.items()}

    def check_recipe(self, trained: Mapping[str, Any]) -> None:
        """Whether the features were made as those of a model with these parameters."""
        changed = [key for key, value in self.recipe.items() if trained.get(key, value) != value]
        for key in DEFINING:
            if key in changed:
                raise UserError(
                    f"these features were extracted with {key}={self.recipe[key]}, but the model "
                    f"was trained with {trained[key]}; extract them again with that"
                )
        note_names({"These features were not made as in training; they differ in": changed})


def read_unlabelled(
    files: Mapping[str, Path], data: Reading, scratch: Path, expected: Columns | None, jobs: int
) -> Unlabelled:
    """The features are mapped from a file under `scratch`. `expected` is what a model takes.

    Recordings keep their own rates, unless that model was trained at one.
    """
    sources, params = find_sources(files.values())
    findings = read_activity(
        files, {}, sources, data, scratch / "store", jobs, expected, one_rate=False
    )
    if findings.problems:
        raise UserError(findings.problems[0])
    for text in findings.notes:
        note(text)
    store = FeatureStore.open(scratch / "store")
    return Unlabelled(
        dict(zip(store.recordings, store.sequences(), strict=True)),
        {name: recording.path for name, recording in findings.recordings.items()},
        findings.times,
        Columns(store.width, store.columns, store.preparation),
        data.recipe | params,
    )
