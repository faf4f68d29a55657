"""Finished runs, whose pages both browsers open."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import av
import numpy as np
import pandas as pd
import pytest
from helpers import write_data

from pipeline.commands.run import run_pipeline
from pipeline.config import Config
from pipeline.video.writing import write_video

NAMES = ["=1+1", "<img src=x onerror=alert(1)> & -->", "</script>$\\x$ é " + "very_long_" * 8]


@pytest.fixture
def names():
    return NAMES


@pytest.fixture(scope="session")
def awkward(tmp_path_factory):
    """Synthetic: two activities with awkward names, one labelled and in groups."""
    home = tmp_path_factory.mktemp("private-home")
    rng, centres = np.random.default_rng(0), 3 * np.eye(3, 6)
    for number in range(16):
        lengths = [50 + number, 260 if number == 1 else 60, 55]
        steps = np.repeat(range(3), lengths)
        labels = np.array(["s0", "s1", "s2", "blip"])[
            np.where(np.arange(len(steps)) == 30, 3, steps)
        ]
        for name, content in (("features", None), ("groundTruth", "\n".join(labels))):
            folder = home / "data" / name / ("<b>one" if content is None else "")
            folder.mkdir(parents=True, exist_ok=True)
            if content:
                (folder / f"trial{number}").write_text(content)
            else:
                np.save(
                    folder / f"trial{number}", centres[steps] + rng.normal(size=(len(steps), 6))
                )
    write_data(home / "data/features/two", labels=False, width=6)
    (home / "data/tax-return.pdf").write_text("private")
    table = pd.DataFrame({"activity": "<b>one", "step": range(3), "name": NAMES})
    table.to_csv(home / "names.csv", index=False)
    groups = "".join(f"trial{n},{'<i>late' if n > 7 else 'early'},p{n}\n" for n in range(16))
    (home / "groups.csv").write_text("recording,group,subject\n" + groups)
    settings = {"data.root": "data", "match.names": "names.csv", "data.groups": "groups.csv"}
    settings = {key: str(home / name) for key, name in settings.items()}
    settings |= {"data.fps": 5, "data.steps": 3, "run.jobs": 1, "train.method": "kmeans"}
    run_pipeline(Config().updated(settings | {"decode.method": "fifa"}), home / "out", None)
    return home / "out"


def write_webm(path, images):
    with av.open(path, "w") as container:
        stream = container.add_stream("libvpx", 25, width=64, height=64)
        for frame in (*(av.VideoFrame.from_ndarray(image, "rgb24") for image in images), None):
            container.mux(stream.encode(frame))


@pytest.fixture(scope="session")
def filmed(tmp_path_factory):
    """Synthetic: a texture slides right, then down."""
    home = tmp_path_factory.mktemp("private-home")
    rng = np.random.default_rng(0)
    texture = np.kron(rng.integers(0, 255, (16, 16, 3)), np.ones((4, 4, 1))).astype(np.uint8)
    (home / "my films").mkdir()
    for number in range(3):
        shifts = np.cumsum(np.repeat([(0, 1), (1, 0)], rng.integers(30, 50, 2), axis=0), axis=0)
        images = [np.roll(texture, shift, (0, 1)) for shift in shifts]
        if number < 2:
            write_video(home / f"my films/v#{number}.mp4", images)
        else:  # Firefox plays H.264 only where the system has a decoder for it
            write_webm(home / "my films/v#2.webm", images)
    settings = {"data.root": str(home / "my films"), "extract.backbone": "none", "data.steps": 2}
    run_pipeline(Config().updated(settings | {"run.jobs": 1}), home / "out", None)
    return home


@pytest.fixture
def moved(filmed, tmp_path):
    return shutil.copytree(filmed / "out", tmp_path / "elsewhere", symlinks=True)


@pytest.fixture
def served(moved):
    """By Python's own server, which cannot send part of a file."""
    handler = partial(SimpleHTTPRequestHandler, directory=moved)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/report.html"
        server.shutdown()
