"""Speed at Breakfast's size, beside the obvious implementation. Each part can be run alone."""

import argparse
import shutil
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import torch

from benchmarks import baseline
from benchmarks.corpus import breakfast_segments, invented_segments, write_corpus
from benchmarks.timing import HVQ, header, row, seconds_of, timed_command
from pipeline.commands.finished_run import private_workspace
from pipeline.config import Config
from pipeline.segmentation.decoding.decoders import decode_recording
from pipeline.segmentation.decoding.fifa import paper_stops
from pipeline.segmentation.model import Model
from pipeline.workflow import evaluate, match, prepare
from pipeline.workflow.trained import load_scores

EPOCHS = 20
PARTS = "default", "paper", "fifa", "text", "scaling"


def sample_of(items, size, count):
    """Items spread evenly over the sizes, and the factor from their total size to all."""
    ordered = sorted(items, key=size)
    chosen = [ordered[int((n + 0.5) * len(ordered) / count)] for n in range(count)]
    return chosen, sum(map(size, items)) / sum(map(size, chosen))


def baseline_training(corpus, device):
    """Part of an epoch, scaled to 20; on a CPU, the faster of one thread and all threads."""
    files = list(corpus.glob("features/*/*.npy"))
    files, scale = sample_of(files, lambda path: path.stat().st_size, min(100, len(files)))
    recordings = [torch.from_numpy(np.load(path)).to(device) for path in files]
    network = baseline.Baseline(64, [18, 9]).to(device)
    optimiser = baseline.optimiser(network)

    def epoch():
        for frames in recordings:
            optimiser.zero_grad()
            loss = network(frames, torch.randint(len(frames), (2, 18), device=device))
            loss.backward()
            optimiser.step()
        return loss.item()

    times = []
    for threads in sorted({1, torch.get_num_threads()}):
        torch.set_num_threads(threads)
        epoch()  # the convolutions are planned anew for each length
        times.append(seconds_of(epoch) * scale * EPOCHS)
    return min(times)


def projected(seconds, epochs):
    """The seconds of so many epochs, from runs of 1 and 3."""
    one, three = seconds(1), seconds(3)
    return one + (three - one) / 2 * (epochs - 1)


def default_rows(work, corpus, options, slow):
    default, memory = np.median([fresh_run(work, corpus, *options) for _ in range(3)], axis=0)
    ratio = f"{slow / default:.1f}× the baseline"
    row("Default `hvq run`, files to report", default, ratio, f"{memory:.2f}")
    config, workspace = Config().updated({"data.root": corpus}), private_workspace(work / "out")
    scoring = seconds_of(lambda: [s.STAGE.run(config, workspace, None) for s in (match, evaluate)])
    share = f"{100 * scoring / default:.1f}% of that run"
    row("Matching and all metrics", f"{scoring:.2f}", share, "")
    again, memory = timed_command(
        *HVQ, "run", corpus, "--out", "out", *options, "-Sdecode.method=viterbi", cwd=work
    )
    row("`hvq run` again with another decoder", again, "", memory)


def paper_seconds(work, data, options, epochs):
    return fresh_run(work, data, *options, "-Strain.method=hvq-paper", f"-Strain.epochs={epochs}")[
        0
    ]


def paper_rows(work, corpus, options, slow, whole):
    paper_seconds(work, "demo", options, 1)  # compiles its decoder
    seconds = partial(paper_seconds, work, corpus, options)
    paper = seconds(EPOCHS) if whole else projected(seconds, EPOCHS)
    row("`hvq run` with `hvq-paper`", paper, f"{slow / paper:.1f}× the baseline", "")


def fifa_rows(work):
    """On the scores of the last run, which is `hvq-paper`'s, in one process."""
    config, workspace = Config(), private_workspace(work / "out")
    cases = []
    for folder in workspace.root.glob("trained/*/0"):
        structure = Model.load(folder).structure
        cases += [(scores, structure) for scores in load_scores(folder)]
    sample, _ = sample_of(cases, lambda case: case[0].frames, 30)

    def inputs(scores, structure):
        counts = np.bincount(structure.hierarchy[scores.codes, -1], minlength=structure.steps)
        return scores.log_scores, counts, structure.mean_frames

    loop = seconds_of(lambda: [baseline.fifa(*map(torch.tensor, inputs(*case))) for case in sample])
    loop *= len(cases) / len(sample)
    row("FIFA by a per-recording autograd loop", loop, "", "")
    paper_stops(*inputs(*cases[0]), None)  # loads the compiled code
    ours = seconds_of(lambda: [paper_stops(*inputs(*case), None) for case in cases])
    row("The same FIFA in closed form", ours, f"{loop / ours:.0f}× the loop", "")
    for method in ("fifa-paper", "fifa"):
        chosen = config.updated({"decode.method": method})
        decode_recording(*cases[0], chosen)
        ours = seconds_of(lambda c=chosen: [decode_recording(*case, c) for case in cases])
        row(f"All of decoding with `{method}`", ours, f"{loop / ours:.0f}× the loop", "")


def fresh_run(work, data, *options):
    shutil.rmtree(work / "out", ignore_errors=True)
    return timed_command(*HVQ, "run", data, "--out", "out", *options, cwd=work)


def scaling_rows(work, options):
    shapes = {
        "100 recordings of 2,000 frames": (100, 2000),
        "1,000 such recordings": (1000, 2000),
        "One recording of 100,000 frames": (1, 100_000),
        "One of 1,000,000": (1, 1_000_000),
    }
    seconds = []
    for title, (count, frames) in shapes.items():
        data = write_corpus(work / f"{count}x{frames}", invented_segments(1, count, frames, 9))
        time, memory = fresh_run(work, data, *options)
        seconds.append(time)
        growth = "" if len(seconds) % 2 else f"{time / seconds[-2]:.1f}× the row above"
        row(title, time, growth, memory)


def text_rows(work, segments):
    data = write_corpus(
        work / "text", segments[segments.activity == segments.activity.min()], text=True
    )
    megabytes = sum(path.stat().st_size for path in data.glob("features/*/*")) / 1e6
    fresh_run(work, "demo", "--no-tracking", "-S", "train.method=equal")
    workspace = private_workspace(work / "out")
    for title, jobs in (("one process", 1), ("all cores", "auto"), ("a second run", "auto")):
        if title != "a second run":
            shutil.rmtree(workspace / "features")
        config = Config().updated({"data.root": data, "run.jobs": jobs})
        row(
            f"Prepare {megabytes:.0f} MB of text, {title}",
            seconds_of(lambda c=config: prepare.STAGE.run(c, workspace, None)),
            "",
            "",
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", help="the folder that holds breakfast/segments.csv")
    parser.add_argument("--work", type=Path, help="keep the generated data here (about 5 GB)")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--no-tracking", action="store_true")
    parser.add_argument("--whole", action="store_true", help="run all 20 epochs of hvq-paper")
    arguments = parser.parse_args()
    options, parts = (
        ["-Strain.device=cpu", *["--no-tracking"] * arguments.no_tracking],
        arguments.only,
    )

    with tempfile.TemporaryDirectory() as scratch:
        work = (arguments.work or Path(scratch)).resolve()
        segments = breakfast_segments(arguments.data)
        corpus = write_corpus(work / "breakfast", segments)
        fresh_run(work, "demo", *options)  # compiles the kernels and makes the MLflow store

        header("Work", "Seconds", "Ratio", "Peak GB")
        if "default" in parts or "paper" in parts:
            slow = baseline_training(corpus, "cpu")
            row("Baseline training, scaled to 20 epochs", slow, "", "")
        if "default" in parts:
            default_rows(work, corpus, options, slow)
        if "paper" in parts:
            paper_rows(work, corpus, options, slow, arguments.whole)
        if "fifa" in parts:
            if "paper" not in parts:
                paper_seconds(work, corpus, options, 1)
            fifa_rows(work)
        if "text" in parts:
            text_rows(work, segments)
        if "scaling" in parts:
            scaling_rows(work, options)


if __name__ == "__main__":
    main()
