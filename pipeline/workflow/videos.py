"""A folder of videos as the data of a run: its features are extracted into the cache."""

from pathlib import Path

from pipeline.config import Config
from pipeline.data.file_kinds import without_tracker
from pipeline.data.layout import Layout, find_layout
from pipeline.support.files import digest
from pipeline.video.files import find_videos


def videos_of(layout: Layout) -> dict[str, Path]:
    """The folder's videos, if it is they and not feature files that are its recordings."""
    videos = find_videos(layout.root)
    files = [path for own in layout.recordings.values() for path in own.values()]
    # A tracker's files lie among its videos, and copies of them with the points drawn in.
    tracked = any(without_tracker(path.stem) != path.stem for path in files)
    return videos if len(videos) > len(files) and not tracked else {}


def extracted_layout(videos: Path, config: Config, cache: Path) -> Layout:
    from pipeline.video.extract import extract_videos

    videos = videos.resolve()
    # It keeps the folder's name, which a flat folder's one activity takes.
    out = cache / "extracted" / digest(str(videos), config.flat("extract")) / videos.name
    errors = extract_videos(videos, out, config.extract, config.run, config.train.device)
    layout = find_layout(out, config.data.mapping, config.data.labels)
    layout.problems += errors
    return layout
