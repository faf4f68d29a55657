"""Default extraction of one 640 × 480 video against a plain loop over its frames.

    python -m benchmarks.video_speed [VIDEO]

The video, or a generated one, is scaled to 640 × 480 and looped to 20 seconds at 30 frames a
second. The loop runs the same network and flow at the same size on every frame, one at a time,
and may use every core. Both exclude loading the network; the last row is the whole command.
"""

import subprocess
import sys
import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from pipeline.classify.demo import write_demo
from pipeline.support.resources import Run
from pipeline.support.threads import one_thread
from pipeline.video.backbones import load_backbone
from pipeline.video.config import Extract
from pipeline.video.features import FLOW_SIDE, Extractor
from pipeline.video.flow import flow_estimator, grey
from pipeline.video.motion import describe_motion
from pipeline.video.reading import read_frames, resized
from pipeline.video.writing import write_video

FPS, FRAMES = 30, 600


def report(name: str, work: Callable[[], object]) -> float:
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    rate = FRAMES / wall
    print(f"{name}: {rate:.0f} frames/s, {rate / FPS:.1f}× real time ({cpu:.1f} s of CPU here)")
    return wall


def main(scratch: Path) -> None:
    write_demo(scratch / "demo", training=1, testing=0)
    source = Path(sys.argv[1]) if len(sys.argv) > 1 else min(scratch.rglob("*.mp4"))
    video, settings = scratch / "video.mp4", Extract()
    images = (resized(frame.image, 640, 480) for frame in read_frames(source))
    write_video(video, islice(cycle(images), FRAMES), FPS)
    backbone, extractor = load_backbone(settings), Extractor(settings, "cpu")

    def loop() -> None:
        estimate, previous, rows = flow_estimator(settings.flow), None, []
        for frame in read_frames(video, FLOW_SIDE):
            current = grey(frame.image)
            flow = estimate(current if previous is None else previous, current)
            rows.append(np.hstack([backbone.embed([frame.image])[0], describe_motion(flow)]))
            previous = current

    def product() -> None:
        with one_thread():
            extractor.write(video, scratch, Run().workers)

    plain = report("plain loop", loop)
    print(f"{plain / report('extraction', product):.1f}× the plain loop")
    command = [sys.executable, "-m", "pipeline", "extract", video, "--out", scratch / "data"]
    report("hvq extract", lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL))


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder))
