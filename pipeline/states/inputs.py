"""Find the clips in what the user gave, whatever their kind, and set aside the infeasible."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pipeline.data.config import Data
from pipeline.data.file_kinds import SUFFIXES, TEXT_SUFFIXES
from pipeline.data.layout import find_layout
from pipeline.report.data_title import data_title
from pipeline.states.archives import ARRAYS, is_archive, read_archives
from pipeline.states.clips import Clip
from pipeline.states.config import Cutting, StatesConfig
from pipeline.states.limits import check_total
from pipeline.states.sequences import Form, read_sequences
from pipeline.support.console import note
from pipeline.support.errors import UserError, some
from pipeline.support.output import OutputFolder
from pipeline.video.files import find_videos, is_video, require_extra


@dataclass(frozen=True)
class Inputs:
    clips: list[Clip]
    skipped: dict[str, str]  # why, by name
    form: Form
    videos: dict[str, Path]
    cutting: Cutting | None  # as used; archives come ready cut
    title: str


def _files_in(source: Path, config: StatesConfig) -> list[Path]:
    if not source.exists():
        raise UserError(f"{source} does not exist; give a folder of clips")
    if not source.is_dir():
        return [source]
    layout = find_layout(source, Data().mapping)
    truth = config.data.truth and Path(config.data.truth).resolve()
    files = [path for group in layout.recordings.values() for path in group.values()]
    files = [path for path in files if path.resolve() != truth]
    arrays = [path for path in files if path.suffix.lower() not in TEXT_SUFFIXES]
    # Tables that lie beside videos or archives hold boxes, labels or notes.
    if (videos := find_videos(source)) and (
        config.data.boxes or config.detect.object or not arrays
    ):
        files = list(videos.values())
    elif layout.problems:
        raise UserError(layout.problems[0])
    else:
        chosen = arrays if any(map(is_archive, arrays)) else files
        if unread := sorted({*layout.ignored, *files} - {*chosen}):
            note(f"not read: {some([path.name for path in unread])}")
        files = chosen
    if not files:
        raise UserError(f"{source} holds no clips; add videos or {', '.join(SUFFIXES)} files")
    if len(folders := sorted({str(path.parent) for path in files})) > 1:
        raise UserError(
            f"{source} has clips in several folders ({some(folders)}); "
            "give the folder of one manipulation"
        )
    return files


def _kind(path: Path) -> str:
    if is_video(path):
        return "a video"
    return f"an archive with {ARRAYS[0]}" if is_archive(path) else "a plain sequence"


def _find(sources: Sequence[Path], config: StatesConfig) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for path in (path for source in sources for path in _files_in(source, config)):
        if files.setdefault(path.stem, path) != path:
            raise UserError(f"{files[path.stem]} and {path} name the same clip; rename one")
    first, *others = files.values()
    kind = _kind(first)
    if odd := next((path for path in others if _kind(path) != kind), None):
        raise UserError(f"{first} is {kind} and {odd} is {_kind(odd)}; give clips of one kind")
    if (config.data.boxes or config.detect.object) and not is_video(first):
        option = "--boxes" if config.data.boxes else "--object"
        raise UserError(f"{option} needs videos, and {first} is none; leave the option out")
    return dict(sorted(files.items()))


def _widths(clip: Clip) -> tuple[int, int]:
    return clip.action_features.shape[1], clip.tracklet_features.shape[1]


def read_clips(
    sources: Sequence[Path],
    config: StatesConfig,
    output: OutputFolder,
    expected: Form | None = None,
) -> Inputs:
    """`output` keeps the caches. `expected` is the form of a model's clips."""
    files = _find(sources, config)
    first, videos, form = next(iter(files.values())), {}, Form((0, 0))
    cutting = None
    if is_video(first):
        require_extra()
        from pipeline.states.videos import read_videos

        (clips, _, cutting), videos = read_videos(sources, files, config, output), files
    elif is_archive(first):
        clips = read_archives(files)
    else:
        clips, form, cutting = read_sequences(files, config, output, expected)

    skipped = {clip.name: reason for clip in clips if (reason := clip.infeasible)}
    for name, reason in skipped.items():
        note(f"skipped {name}: {reason}")
    clips = [clip for clip in clips if clip.name not in skipped]
    if not clips:
        raise UserError(f"{sources[0]}: no clip can be labelled; give longer clips or more boxes")
    check_total(sum(clip.action_features.size + clip.tracklet_features.size for clip in clips))

    form = replace(form, widths=expected.widths if expected else _widths(clips[0]))
    for clip in clips:
        if _widths(clip) != form.widths:
            raise UserError(
                f"{files.get(clip.name, clip.name)} has {_widths(clip)} features a chunk and a "
                f"tracklet, where {'the model' if expected else clips[0].name} has {form.widths}; "
                "make all clips in the same way"
            )
    if expected and expected.unit != form.unit:
        raise UserError(
            f"the model counts time in {expected.unit} and {first} in {form.unit}; "
            "set data.fps both to fit and to predict"
        )
    return Inputs(clips, skipped, form, videos, cutting, data_title(sources))
