"""Precision of the joint model and its baselines on clips around HAPT's postural transitions.

    python -m benchmarks.states_hapt DATA [--seeds 3] [--keep DIR]

DATA is a data folder of HAPT at five frames a second. `--keep` leaves the first seed's clips in
DIR/<transition>/, each folder with its labels.csv.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from pipeline.config import Config
from pipeline.data.dataset import read_dataset
from pipeline.data.layout import find_layout
from pipeline.segments import NONE
from pipeline.states.config import METHODS, StatesConfig
from pipeline.states.workflow import fit_clips, predict_clips
from pipeline.support.files import csv_text, write_text

FPS = 5
SHORTEST_MARGIN = 2 * FPS
POSTURES = {"stand": "standing", "sit": "sitting", "lie": "laying"}
HALVES = ("action_precision", "state_precision")


def transitions(data, scratch):
    """By name: the recording, its frames, and the four edges of before, action and after."""
    dataset = read_dataset(find_layout(data, "mapping.txt"), Config(), scratch / "a", scratch / "b")
    (store,), (truth,) = dataset.stores.values(), dataset.truth.values()
    found = defaultdict(list)
    for recording, frames in zip(store.recordings, store.sequences(), strict=True):
        rows = truth.recordings[recording].rows()
        names = [None if value == NONE else truth.names[value] for _, _, value in rows]
        for at in range(1, len(rows) - 1):
            if "_to_" in (names[at] or ""):
                before, after = (POSTURES[word] for word in names[at].split("_to_"))
                # HAPT leaves unlabelled the time between getting up and starting to walk.
                after = None if names[at] == "lie_to_stand" else after
                if (names[at - 1], names[at + 1]) == (before, after):
                    edges = rows[at - 1][0], *rows[at][:2], rows[at + 1][1]
                    found[names[at]].append((recording, np.array(frames), edges))
    return dict(sorted(found.items()))


def write_clips(folder, occurrences, rng):
    """The margins differ by more than the action lasts, so the middle is never in the action."""
    folder.mkdir(parents=True)
    rows = []
    for recording, frames, (first, start, stop, last) in occurrences:
        margins = [
            (before, after)
            for before in range(SHORTEST_MARGIN, start - first + 1)
            for after in range(SHORTEST_MARGIN, last - stop + 1)
            if abs(before - after) > stop - start
        ]
        if margins:
            before, after = rng.choice(margins)
            name = f"{recording}_{start}"
            np.save(folder / f"{name}.npy", frames[start - before : stop + after])
            edges = np.cumsum([0, before, stop - start, after]) / FPS
            labels = enumerate(("before", "action", "after"))
            rows += [(name, edges[k], edges[k + 1], label) for k, label in labels]
    write_text(folder / "labels.csv", csv_text(("clip", "start", "stop", "label"), rows))
    return folder


def fitted(clips, out, method, seed):
    values = {"data.fps": FPS, "data.truth": clips / "labels.csv", "fit.method": method}
    return fit_clips(clips, out, StatesConfig(seed=seed).updated(values), None)


def on_new_people(occurrences, folder, rng, seed):
    """Fit on people 1 to 15, and label the clips of the others."""
    known, new = (
        write_clips(folder / str(side), [o for o in occurrences if (o[0][-2:] > "15") == side], rng)
        for side in (False, True)
    )
    fitted(known, folder / "fit", "joint", seed)
    truth = {"data.truth": new / "labels.csv"}
    return predict_clips(folder / "fit", [new], folder / "predicted", truth, None)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    columns = (*METHODS, "joint, new people")
    print(f"| action / state precision | clips | {' | '.join(columns)} |")
    print("|---" * (len(columns) + 2) + "|")

    def show(title, count, precisions):
        cells = (f"{action:.2f} / {state:.2f}" for action, state in precisions)
        print(f"| {title} | {count} | {' | '.join(cells)} |", flush=True)

    with TemporaryDirectory() as scratch:
        table, total = [], 0  # transitions × seeds × columns × halves
        for name, occurrences in transitions(options.data, Path(scratch)).items():
            table.append([])
            for seed in range(options.seeds):
                folder, rng = Path(scratch) / name / str(seed), np.random.default_rng(seed)
                home = options.keep if options.keep and seed == 0 else folder
                clips = write_clips(home / name, occurrences, rng)
                scores = [fitted(clips, folder / "out", method, seed) for method in METHODS]
                scores.append(on_new_people(occurrences, folder, rng, seed))
                table[-1].append([[each[half] for half in HALVES] for each in scores])
            total += scores[0]["clips"]
            show(name, scores[0]["clips"], np.mean(table[-1], axis=0))
    show("mean", total, np.mean(table, axis=(0, 1)))
    show("lowest mean of a seed", "", np.mean(table, axis=0).min(axis=0))


if __name__ == "__main__":
    main()
