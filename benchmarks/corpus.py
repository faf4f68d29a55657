"""Synthetic features laid over Breakfast's real segments, or over segments of like shape."""

from pathlib import Path

import numpy as np
import pandas as pd

from pipeline.data.catalogue.demo import slow_noise

CENTRE, MEMORY, OFFSET = 0.25, 0.95, 0.5


def invented_segments(activities, recordings, frames, steps, seed=0):
    """A segment table with unequal lengths, in which a fifth of the steps are skipped."""
    rng, rows = np.random.default_rng(seed), []
    for activity in range(activities):
        usual = rng.lognormal(0, 0.7, steps)
        for number in range(recordings):
            kept = np.flatnonzero((rng.random(steps) > 0.2) | (np.arange(steps) == number % steps))
            shares = usual[kept] * rng.lognormal(0, 0.4, len(kept))
            length = frames * rng.uniform(0.7, 1.3) if recordings > 1 else frames
            stops = np.ceil(np.cumsum(shares) / shares.sum() * length - 1e-6).astype(int)
            names = f"r{activity}_{number:05}", f"a{activity}"
            spans = zip([0, *stops], stops, kept, strict=False)
            rows += [
                (*names, start, stop, f"s{step}") for start, stop, step in spans if start < stop
            ]
    return pd.DataFrame(rows, columns=["recording", "activity", "start", "stop", "label"])


def breakfast_segments(data):
    path = Path(data or "", "breakfast", "segments.csv")
    if path.exists():
        return pd.read_csv(path)
    print(f"{path} is absent, so the segments are synthetic too.")
    return invented_segments(10, 171, 2100, 9)


def generate(segments, width=64, seed=0):
    """(activity, recording, features, labels): a centre per label, slow noise and an offset."""
    rng = np.random.default_rng(seed)
    codes, names = pd.factorize(segments.label, sort=True)
    centres = rng.normal(0, CENTRE, (len(names), width))
    for (activity, name), rows in segments.assign(code=codes).groupby(["activity", "recording"]):
        labels = np.repeat(rows.code, rows.stop - rows.start).to_numpy()
        noise = slow_noise(rng, len(labels), width, MEMORY)
        yield (
            activity,
            name,
            (centres[labels] + noise + rng.normal(0, OFFSET, width)).astype("f4"),
            labels,
        )


def write_corpus(root, segments, width=64, text=False):
    """A data folder with a label per frame, as the benchmarks are published. Reused if whole."""
    if (root / "README").exists():
        return root
    (root / "groundTruth").mkdir(parents=True, exist_ok=True)
    for activity, name, features, labels in generate(segments, width):
        folder = root / "features" / activity
        folder.mkdir(parents=True, exist_ok=True)
        if text:
            np.savetxt(folder / f"{name}.txt", features)
        else:
            np.save(folder / f"{name}.npy", features)
        (root / "groundTruth" / name).write_text("".join(f"label{n}\n" for n in labels.tolist()))
    (root / "README").write_text("Synthetic features.\n")
    return root
