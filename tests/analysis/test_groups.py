"""Comparing groups, from the statistics to the table that users give and get."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import write_data
from scipy import stats

from pipeline.analysis import contrasts
from pipeline.analysis.contrasts import contrast
from pipeline.analysis.groups import Member, compare_groups
from pipeline.analysis.visits import Visits
from pipeline.segments import Segments
from pipeline.support.errors import UserError
from pipeline.workflow.group_table import members_of


def visits(*lengths):
    return Visits.of(Segments.from_stops(np.cumsum(lengths), range(len(lengths))))


@pytest.mark.parametrize("paired", [False, True])
def test_intervals_and_p_values_agree_with_scipy(paired):
    first, second = np.random.default_rng(0).normal([[[0, 0]], [[1.5, 0]]], size=(2, 7, 2))
    result = contrast(first, second, paired, 1)
    test = stats.ttest_rel if paired else lambda a, b: stats.ttest_ind(a, b, equal_var=False)
    np.testing.assert_allclose([result.low, result.high], test(second, first).confidence_interval())
    exact = stats.permutation_test(
        (first, second),
        lambda a, b, axis: b.mean(axis) - a.mean(axis),
        permutation_type="samples" if paired else "independent",
    )
    np.testing.assert_allclose(result.p, exact.pvalue, atol=0.015)
    pooled = np.sqrt((first.var(0, ddof=1) + second.var(0, ddof=1)) / 2)
    np.testing.assert_allclose(result.effect, (second - first).mean(0) / pooled * (1 - 3 / 47))


def test_groups_drawn_at_random_seldom_differ(monkeypatch):
    monkeypatch.setattr(contrasts, "BATCHES", 1)
    rng = np.random.default_rng(0)
    draws = (rng.poisson(np.linspace(0.05, 5, 40), (14, 40)).astype(float) for _ in range(400))
    results = [contrast(values[:6], values[6:], False, 1) for values in draws]
    assert 0.02 < np.mean([result.p_adjusted.min() <= 0.05 for result in results]) < 0.075
    assert np.mean([result.p.min() <= 0.05 for result in results]) > 0.4


def test_one_persons_step_is_no_difference_between_groups():
    rng = np.random.default_rng(0)
    people = {f"{who}{trial}": who for who in "ABCDEF" for trial in range(12)}
    recordings = {n: visits(rng.integers(40, 60), 50 * (p in "AB")) for n, p in people.items()}
    members = {name: Member(str(who in "ABC"), who) for name, who in people.items()}
    by_subject = compare_groups(recordings, members, 2, 1)
    assert by_subject.pairs[0].sizes == (3, 3) and by_subject.holders == {1: ["A", "B"]}
    assert by_subject.pairs[0].contrast.p_adjusted.min() >= 0.1
    by_trial = compare_groups(recordings, {n: Member(m.group) for n, m in members.items()}, 2, 1)
    assert by_trial.pairs[0].contrast.p_adjusted.min() < 0.001


def test_subjects_in_both_groups_are_compared_with_themselves():
    recordings, members = {}, {}
    for who in range(9):
        for group, more in (("before", 0), ("after", 3 + who % 2)):
            recordings[f"{who}{group}"] = visits(50 + 40 * who + more)
            members[f"{who}{group}"] = Member(group, str(who))
    del members["8after"]
    (pair,) = compare_groups(recordings, members, 1, 1).pairs
    assert (pair.paired, pair.sizes, pair.left_out) == (True, (8, 8), 1)
    assert pair.contrast.p_adjusted[0] < 0.02


@pytest.mark.parametrize(
    "text",
    [
        "recording,group,subject\nr0,Old,A\nr1,new,B\n",
        "My study\r\n\r\nSubject;Group;File;Age\r\n"
        "A;Old;R0.npy;3\r\nB;new;data/r1;4\r\na;old;r0;3\r\n;;r2;",
    ],
)
def test_the_table_as_people_save_it(text):
    Path("g.csv").write_text(text, "utf-8-sig")
    expected = {"r0": Member("Old", "A"), "r1": Member("new", "B")}
    assert members_of(Path("g.csv"), {"data": ["r0", "r1", "r2"]}) == {"data": expected}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("recording,kind\nr0,a\n", "no column named group"),
        ("recording,group\nx,a\n", "none of the recordings, such as r0"),
        ("recording,group\nr0,a\nr0,b\n", "r0 has two groups"),
        ("recording,group,subject\nr0,a,A\nr1,b,\n", "line 3 has no subject"),
    ],
)
def test_a_bad_table_is_named_with_its_fault(text, message):
    Path("g.csv").write_text(text)
    with pytest.raises(UserError, match=f"g.csv.*{message}"):
        members_of(Path("g.csv"), {"data": ["r0", "r1"]})


def test_changing_the_groups_retrains_nothing(hvq, tmp_path):
    write_data(tmp_path / "data")
    command = "run", "data", "--out", "out", "--no-tracking", "-Sdata.fps=10", "-Srun.jobs=1"
    hvq(*command)
    assert not Path("out/groups.csv").exists()
    Path("g.csv").write_text("recording,group\n" + "".join(f"r{n},={n % 2}\n" for n in range(6)))
    said = hvq(*command, "-Sdata.groups=g.csv").stderr
    assert "from the cache" in said and "name no subjects" in said and "too few" in said
    means = pd.read_csv("out/durations.csv").query("step == 1").groupby("group").seconds.mean()
    row = pd.read_csv("out/groups.csv").query("measure == 'time' and step == 1").squeeze()
    assert (row.group_a, row.unit) == ("'=0", "s")
    assert [row.mean_a, row.mean_b] == pytest.approx(means.tolist(), abs=1e-4)
    Path("g.csv").unlink()
    Path("names.txt").write_text("1 pour\n")
    hvq("name", "out", "names.txt")
    assert "pour" in set(pd.read_csv("out/groups.csv").name)
