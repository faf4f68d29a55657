"""What the report shows of the videos behind a run's features."""

import base64
import os
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pipeline.config import Config
from pipeline.support.console import note
from pipeline.support.errors import UserError
from pipeline.support.files import PRIVATE, digest, remove
from pipeline.support.threads import side_by_side
from pipeline.video.files import require_extra


def link_videos(activity: dict[str, Any], videos: Mapping[str, Path], home: Path) -> None:
    """Give each recording the addresses at which a page in `home` may find its video.

    The page gets shared, so none is absolute. A symbolic link goes on working when the folder is
    moved or served, and a relative path when it is moved together with videos close by.
    """
    # The activity's name may come from someone else's model, so it is no part of a path.
    home, links = home.resolve(), Path(PRIVATE, "videos", digest(activity["name"])[:8])
    remove(home / links)
    for recording in activity["recordings"]:
        if (video := videos.get(recording["name"])) is None:
            continue
        video = video.resolve()
        link = links / (recording["name"] + video.suffix)
        with suppress(OSError):  # some file systems have no links
            (home / link).parent.mkdir(parents=True, exist_ok=True)
            (home / link).symlink_to(video)
        paths = [link]
        if home.parent != home.parent.parent and video.is_relative_to(home.parent):
            paths.append(Path(os.path.relpath(video, home)))
        addresses = [quote(path.as_posix()) for path in (*paths, Path(video.name))]
        recording["video"] = {"file": video.name, "addresses": addresses}


def add_pictures(
    activity: dict[str, Any], videos: Mapping[str, Path], config: Config, fps: float | None = None
) -> None:
    """Picture the middle of each typical segment. `fps` is the rate that videos were brought to."""
    examples = defaultdict(list)
    for step in activity["examples"]:
        for example in step:
            if example["recording"] in videos:
                examples[example["recording"]].append(example)

    def picture(name: str, own: list[dict[str, Any]]) -> None:
        rows = [example["middle"] * config.data.samples_a_frame for example in own]
        try:
            require_extra()
            from pipeline.video.thumbnails import thumbnails
            from pipeline.workflow.video_rate import settings_for

            jpegs = thumbnails(videos[name], rows, settings_for(videos[name], config, fps))
            for example, jpeg in zip(own, jpegs, strict=True):
                example["picture"] = base64.b64encode(jpeg).decode()
        except UserError as error:  # features often outlive their videos
            note(f"The report has no pictures of {name}: {error}")

    list(side_by_side([partial(picture, *item) for item in examples.items()], config.run.workers))
