"""Where the main pipeline meets video: extraction into the cache, checks, and thumbnails."""

import base64
from pathlib import Path
from typing import Any

from pipeline.config import Config
from pipeline.console import note
from pipeline.data.layout import Layout, find_layout
from pipeline.errors import UserError
from pipeline.files import digest
from pipeline.video.files import find_videos, require_extra


def videos_of(layout: Layout) -> dict[str, Path]:
    """The folder's videos, if it is they and not feature files that are its recordings."""
    videos = find_videos(layout.root)
    return videos if len(videos) > sum(map(len, layout.recordings.values())) else {}


def extracted_layout(videos: Path, config: Config, cache: Path) -> Layout:
    from pipeline.video.extract import extract_videos

    videos = videos.resolve()
    # It keeps the folder's name, which a flat folder's one activity takes.
    out = cache / "extracted" / digest(str(videos), config.flat("extract")) / videos.name
    run = config.run
    errors = extract_videos(
        videos, out, config.extract, run.workers, run.scheduler, config.train.device
    )
    layout = find_layout(out, config.data.mapping)
    layout.problems += errors
    return layout


def check_videos(videos: dict[str, Path]) -> tuple[float, list[str]]:
    """The seconds that the videos say they last, and those whose first frame cannot be read."""
    require_extra()
    from pipeline.video.reading import open_stream, read_frames

    seconds, problems = 0.0, []
    for path in videos.values():
        try:
            next(read_frames(path, 32))
            with open_stream(path) as stream:
                seconds += (stream.container.duration or 0) / 1e6  # type: ignore[attr-defined]
        except UserError as error:
            problems.append(str(error))
    return seconds, problems


def add_videos(activity: dict[str, Any], videos: dict[str, str], config: Config) -> None:
    """Link an activity's part of the report to its videos, and picture its typical segments."""
    hop = config.data.hop if config.data.window else 1
    middles: dict[str, list[tuple[int, int]]] = {}
    for step, segments in enumerate(activity["typical"]):
        for name, start, stop, _ in segments:
            middles.setdefault(name, []).append((step, (start + stop) // 2 * hop))
    activity["pictures"] = [{} for _ in activity["typical"]]
    for recording in activity["recordings"]:
        name = recording["name"]
        if name not in videos:
            continue
        recording["video"] = Path(videos[name]).as_uri()
        if name in middles:
            steps, rows = zip(*middles[name], strict=True)
            try:
                require_extra()
                from pipeline.video.thumbnails import thumbnails

                for step, jpeg in zip(
                    steps, thumbnails(Path(videos[name]), rows, config.extract), strict=True
                ):
                    activity["pictures"][step][name] = base64.b64encode(jpeg).decode()
            except UserError as error:  # features often outlive their videos
                note(f"The report has no pictures of {name}: {error}")
