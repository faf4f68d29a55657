"""The surgeons of `suturing` compared, and how often groups drawn at random are said to differ.

python -m benchmarks.groups DATA [--draws 200]

DATA holds `suturing-groups.csv`, and `hapt`, `salads-cnn` and `suturing`, whose file names give the
subjects. Each draw deals the subjects into groups, and counts if any one of its comparisons is
called a difference.
"""

import argparse
import re
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.labelled_sets import read_named
from benchmarks.timing import header, row
from pipeline import Segmenter
from pipeline.analysis.groups import LEVEL, Member, compare_groups, count_pairs
from pipeline.analysis.visits import Visits
from pipeline.commands.run import run_pipeline
from pipeline.config import Config
from pipeline.segments import NONE, Segments

SUBJECT_IN_NAME = {"hapt": r"user\d+", "salads-cnn": r"_\d+", "suturing": r"_[A-Z]"}
SLOWER = 1.5  # the planted difference: one group takes this many times as long over one step


def segmented(folder):
    features, truths = read_named(folder)
    steps = len({label for truth in truths.values() for label in truth.values} - {NONE})
    labels = Segmenter(steps, params={"run.jobs": 1}).fit(list(features.values())).labels_
    return dict(
        zip(features, map(Visits.of, map(Segments.from_frames, labels)), strict=True)
    ), steps


def differs(visits, members, steps):
    pairs = compare_groups(visits, members, steps, count_pairs(members)).pairs
    return any(pair.contrast.p_adjusted.min() <= LEVEL for pair in pairs)


def slowed(visits, step):
    durations = visits.durations * np.where(visits.steps == step, SLOWER, 1)
    return Visits(visits.steps, visits.starts, visits.stops, durations)


def measure(visits, steps, subjects, groups, draws):
    rng, people, claims = np.random.default_rng(0), sorted(set(subjects.values())), []
    step = int(np.argmax(sum(own.times(steps) for own in visits.values())))
    for _ in range(draws):
        dealt = dict(zip(people, rng.permutation(len(people)) % groups, strict=True))
        members = {name: Member(str(dealt[who]), who) for name, who in subjects.items()}
        by_trial = {name: Member(member.group) for name, member in members.items()}
        planted = {n: slowed(v, step) if members[n].group == "0" else v for n, v in visits.items()}
        cases = (visits, members), (visits, by_trial), (planted, members)
        claims.append([differs(*case, steps) for case in cases])
    return len(people), groups, *(f"{share:.1%}" for share in np.mean(claims, axis=0))


def surgeons(data):
    """The strongest comparisons of the real groups, and what comes of leaving out the subjects."""
    with tempfile.TemporaryDirectory() as scratch:
        real, trials = data / "suturing-groups.csv", Path(scratch, "trials.csv")
        pd.read_csv(real)[["recording", "group"]].to_csv(trials, index=False)
        for groups in (trials, real):
            settings = {"data.root": str(data / "suturing"), "data.groups": str(groups)}
            config = Config().updated(settings | {"data.fps": 10, "run.jobs": 1})
            run_pipeline(config, Path(scratch, "out"), None)
            table = pd.read_csv(Path(scratch, "out", "groups.csv"))
            print(f"Over {table.tested_over[0]}, {table.significant.sum()} of {len(table)} differ.")
    header("Measure", "Group", "Group", "Difference (95% interval)", "g", "Corrected p")
    times = table[table.measure.isin(["length", "time"])].fillna({"name": "all steps"})
    for r in times.sort_values(["p_adjusted", "p"]).head(4).itertuples():
        means = f"{r.group_a} {r.mean_a:.1f} s", f"{r.group_b} {r.mean_b:.1f} s"
        difference = f"{r.difference:.1f} s ({r.ci_low:.1f} to {r.ci_high:.1f})"
        row(f"Time in {r.name}", *means, difference, r.effect_size, f"{r.p_adjusted:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--draws", type=int, default=200)
    arguments = parser.parse_args()
    surgeons(arguments.data)
    header("Set", "Subjects", "Groups", "Any difference", "If trials counted", "Planted, found")
    for name, pattern in SUBJECT_IN_NAME.items():
        visits, steps = segmented(arguments.data / name)
        subjects = {recording: re.search(pattern, recording)[0] for recording in visits}
        groups = 3 if name == "suturing" else 2
        row(f"`{name}`", *measure(visits, steps, subjects, groups, arguments.draws))


if __name__ == "__main__":
    main()
