"""Join each person's Weizmann clips into one labelled video, for `hvq run`.

python -m benchmarks.video_joined weizmann-silhouettes joined
hvq run joined --out results
"""

import sys
from pathlib import Path

from pipeline.video.files import find_videos
from pipeline.video.reading import read_frames
from pipeline.video.writing import write_video


def join_clips(clips: Path, out: Path) -> None:
    """One clip of each class, in the order of the class names."""
    people: dict[str, dict[str, Path]] = {}
    for path in find_videos(clips).values():
        people.setdefault(path.stem.split("_")[0], {}).setdefault(path.parent.name, path)
    (out / "labels").mkdir(parents=True)
    for person, paths in people.items():
        frames = [(label, f.image) for label, path in paths.items() for f in read_frames(path)]
        write_video(out / f"{person}.mp4", [image for _, image in frames])
        (out / "labels" / f"{person}.txt").write_text("".join(f"{label}\n" for label, _ in frames))


if __name__ == "__main__":
    join_clips(Path(sys.argv[1]), Path(sys.argv[2]))
