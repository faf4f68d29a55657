"""Say which annotations belong to which recording: in a data folder, and among predictions."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pipeline.data.file_kinds import readable
from pipeline.data.labels.files import LabelFile
from pipeline.data.labels.formats.annotation import Annotation, Choice
from pipeline.data.labels.formats.registry import read_annotations, recording_name
from pipeline.data.recording_names import resolve
from pipeline.support.errors import UserError, some


@dataclass(frozen=True)
class Found:
    path: Path
    activity: str | None
    annotation: Annotation
    names: tuple[str, ...]  # that its recording may have, the surest first


@dataclass
class Pairing:
    # The annotations that may be each recording's, by activity and recording.
    candidates: dict[str, dict[str, list[Found]]] = field(default_factory=dict)
    strays: list[str] = field(default_factory=list)  # names that no recording has
    problems: list[str] = field(default_factory=list)


def collect(files: Iterable[LabelFile], choice: Choice, problems: list[str]) -> list[Found]:
    """Every annotation in the files."""
    found = []
    for file in files:
        try:
            annotations = read_annotations(file.path, choice)
        except UserError as error:
            problems.append(str(error))
            continue
        # A file about one recording may be named after it, and may have any suffix.
        alone = len({own.recordings for own in annotations}) == 1
        stems = (recording_name(file.path), file.path.stem) if alone else ()
        for own in annotations:
            names = (*own.recordings, *stems, *own.media) or (file.path.stem,)
            found.append(Found(file.path, own.activity or file.activity, own, names))
    return found


def pair(found: list[Found], recordings: Mapping[str, Mapping[str, str]]) -> Pairing:
    """`recordings` gives, for each activity, the recording that each known name stands for."""
    homes = defaultdict(list)
    for activity, names in recordings.items():
        for name in names:
            homes[name].append(activity)
    resolved = resolve({name for own in found for name in own.names}, homes)
    pairing, strays = Pairing({activity: {} for activity in recordings}), set()
    for own in found:
        name = next((resolved[name] for name in own.names if name in resolved), "")
        activities = homes.get(name, [])
        if len(activities) > 1 and own.activity:
            activities = [activity for activity in activities if activity == own.activity]
        if len(activities) > 1:
            pairing.problems.append(
                f"{own.path}: {some(activities)} each have a recording {name}; "
                "put their labels in a subfolder per activity"
            )
        elif activities:
            recording = recordings[activities[0]][name]
            pairing.candidates[activities[0]].setdefault(recording, []).append(own)
        else:
            strays.add(readable(own.names[0]))
    pairing.strays = sorted(strays)
    return pairing


def closest(candidates: list[Found], *frames: int) -> Found:
    """The annotation whose length fits best. YouTube Instructions has two for each video."""

    def misfit(found: Found) -> int:
        length = found.annotation.length if found.annotation.complete else None
        return 0 if length is None else min(abs(length - count) for count in frames)

    possible = (own for own in candidates if not (own.annotation.only_if_exact and misfit(own)))
    best, *others = sorted(possible, key=misfit)
    for other in others:
        rival = other.annotation.spans != best.annotation.spans and misfit(other) == misfit(best)
        if rival and other.path == best.path and not best.annotation.complete:
            raise UserError(
                f"{best.path}: {best.names[0]} and {other.names[0]} label the same recording; "
                "keep one"
            )
        if rival and other.path != best.path and not other.path.name.endswith("_idt"):
            raise UserError(f"{best.path} and {other.path} label the same recording; remove one")
    return best
