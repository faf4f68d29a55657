"""What the report shows of the videos behind a run's features."""

import base64
from pathlib import Path
from typing import Any

from pipeline.config import Config
from pipeline.support.console import note
from pipeline.support.errors import UserError
from pipeline.video.files import require_extra


def add_videos(activity: dict[str, Any], videos: dict[str, str], config: Config) -> None:
    """Link an activity's part of the report to its videos, and picture its typical segments."""
    hop = config.data.samples_a_frame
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
