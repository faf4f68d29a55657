"""Run every CUDA test, then time every GPU path against its eager form and the CPU.

It needs no outside data: all inputs are synthetic, and the video networks have random weights.
"""

import argparse
import subprocess
import sys
import tempfile
from contextlib import redirect_stderr
from functools import partial
from importlib.util import find_spec
from io import StringIO
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch

from benchmarks.corpus import invented_segments, write_corpus
from benchmarks.speed import baseline_training, projected
from benchmarks.timing import ROOT, header, row, seconds_of
from pipeline.config import Config
from pipeline.localization import config as localization
from pipeline.localization.examples import Example
from pipeline.localization.training import Modality, train_network
from pipeline.nn.cuda_graphs import GraphedStep
from pipeline.nn.devices import find_devices
from pipeline.nn.placement import run_placed
from pipeline.nn.training_loop import Optimiser, stepped
from pipeline.segmentation.effective import training_parameters
from pipeline.segmentation.methods.registry import load_method
from pipeline.segmentation.training import train_activity
from pipeline.support.errors import UserError
from pipeline.support.threads import one_thread

STEPS = 9
GRAPHED = "hvq-paper", "asot"


def cuda_tests():
    """Only files with such tests are collected, since others import MLflow and DVC."""
    files = [
        path
        for path in sorted(ROOT.glob("tests/**/test_*.py"))
        if any(sign in path.read_text(encoding="utf-8") for sign in ("GPUS", "mark.cuda"))
    ]
    return subprocess.call([sys.executable, "-m", "pytest", "-q", "-m", "cuda", *files], cwd=ROOT)


def train_folder(config, folder, device):
    recordings = [np.load(path) for path in sorted(folder.glob("*.npy"))]
    train_activity(recordings, config, STEPS, 0, device)


def method_row(method, activities, choice):
    """Prints the seconds for all activities, and returns those on the GPU."""
    config = Config().updated({"train.method": method})
    values = training_parameters(config)

    def placed(device, epochs):
        work = partial(train_folder, config.updated({"train.epochs": epochs}))
        results = run_placed(work, activities, method, device, config.run)
        with redirect_stderr(StringIO()):  # its progress would break up the table
            return seconds_of(lambda: list(results))

    def eager(epochs):  # such jobs run one after another, so one stands for all
        chosen, device = config.updated({"train.epochs": epochs}), find_devices(choice)[0]
        with patch.object(GraphedStep, "_capture"):
            return len(activities) * seconds_of(lambda: train_folder(chosen, activities[0], device))

    def in_full(seconds):
        if method == "hvq":  # most of its work lies outside the epochs
            return seconds(values.get("train.epochs"))
        return projected(seconds, values["train.epochs"])

    eager(1)  # loads the libraries and kernels, here and in the CPU's workers
    placed("cpu", 1)
    on_cpu, eagerly = in_full(partial(placed, "cpu")), in_full(eager)
    graphed = placed(choice, values["train.epochs"]) if method in GRAPHED else None
    on_gpu = graphed or eagerly
    row(
        f"`{method}`",
        on_cpu,
        eagerly,
        f"{graphed:.1f} ({eagerly / graphed:.1f}× eager)" if graphed else "",
        "CPU" if on_cpu < on_gpu else "GPU",
        "GPU" if load_method(method).faster_on_gpu else "CPU",
    )
    return on_gpu


def localization_updates(device):
    rng, width = np.random.default_rng(0), 256
    examples = [Example(rng.standard_normal((500, width), "f4"), [n % 5]) for n in range(64)]
    config = localization.Config().updated({"train.updates": 20, "model.stride": 1})
    modality = Modality(slice(None), np.zeros(width, "f4"), np.ones(width, "f4"))

    def work():
        with one_thread():  # as `hvq localize train` does
            train_network(examples, 5, modality, config, device)

    return work


def extraction(device):
    from pipeline.video.backbones import Backbone
    from pipeline.video.resnet import ResNet

    network = ResNet("resnet18").to(device, memory_format=torch.channels_last).eval()
    images = list(np.random.default_rng(0).integers(256, size=(128, 224, 224, 3), dtype="u1"))
    return partial(Backbone(network, 224, device).embed, images)


def classifier_update(family, device):
    from pipeline.video.streams.design import Design
    from pipeline.video.streams.networks import StreamNetwork

    design = Design().updated({"family": family}).completed()
    stream = StreamNetwork(design, "rgb", [2]).to(device)
    optimiser = Optimiser(stream, stepped(1e-3))
    clips = 255 * torch.rand(8, design.frames if family == "i3d" else 1, 3, *[design.size] * 2)
    batch = clips, torch.zeros(8, dtype=torch.long), torch.arange(8) % 2
    return lambda: optimiser.step([stream.loss(*(part.to(device) for part in batch))]).item()


def network_rows(device):
    paths = {"Localisation, 20 updates": localization_updates}
    if all(map(find_spec, ("av", "cv2", "huggingface_hub"))):
        paths["ResNet-18 features of 128 images"] = extraction
        for family in ("two-stream", "i3d"):
            paths[f"One update of `{family}` on 8 clips"] = partial(classifier_update, family)
    else:
        print("\nThe video extra is not installed, so its networks are not timed.")
    header("Seconds", "CPU", "GPU, eager", "CPU / GPU")
    for title, prepare in paths.items():
        # The first call of each is a warm-up. Each ends by reading a result, and so waits.
        on_cpu, on_gpu = (
            min(seconds_of(work) for _ in range(2)) for work in map(prepare, ("cpu", device))
        )
        row(title, f"{on_cpu:.3f}", f"{on_gpu:.3f}", on_cpu / on_gpu)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda:0", help="cpu tries out this script alone")
    parser.add_argument(
        "--shape", type=int, nargs=3, default=(10, 171, 2100), help="activities, recordings, frames"
    )
    arguments = parser.parse_args()
    try:
        device = find_devices(arguments.device)[0]
    except UserError:
        sys.exit(
            f"PyTorch {torch.__version__} sees no {arguments.device}, so nothing was measured."
        )
    failed = cuda_tests()
    name = "no GPU" if device == "cpu" else torch.cuda.get_device_name(device)
    print(f"\n{name}, {Config().run.workers} cores, PyTorch {torch.__version__}")

    with tempfile.TemporaryDirectory() as scratch:
        corpus = write_corpus(Path(scratch), invented_segments(*arguments.shape, STEPS))
        activities = sorted(corpus.glob("features/*"))
        header("Seconds", "CPU", "GPU, eager", "GPU, graphs on streams", "Faster", "`auto` takes")
        seconds = {
            method: method_row(method, activities, arguments.device)
            for method in (*GRAPHED, "cte", "hvq")
        }
        obvious = baseline_training(corpus, device)
    print(
        f"\nThe published recipe written the obvious way takes {obvious:.0f} s on {device}. "
        f"`hvq-paper` is {obvious / seconds['hvq-paper']:.1f} times as fast; the target is 25."
    )
    network_rows(device)
    sys.exit("CUDA tests failed; see above." if failed else 0)


if __name__ == "__main__":
    main()
