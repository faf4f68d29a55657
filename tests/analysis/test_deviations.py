"""The usual procedure, and departures from it."""

import numpy as np
import pytest

from benchmarks import deviations as benchmark
from pipeline.analysis.alignment import align
from pipeline.analysis.deviations import KINDS
from pipeline.analysis.merging import merge_steps
from pipeline.analysis.sentences import deviation_reason
from pipeline.analysis.study import SegmentedRecording, study_activity
from pipeline.analysis.visits import Visits
from pipeline.segments import NONE, Segments

NAMES = "abcdef"


def recording(letters, lengths=50):
    """A dot is unassigned."""
    steps = [NAMES.find(letter) for letter in letters]
    segments = Segments.from_stops(np.cumsum(np.broadcast_to(lengths, len(steps))), steps)
    return SegmentedRecording(segments, [1.0] * len(segments))


def study(courses, **others):
    rng = np.random.default_rng(0)
    usual = {f"r{n}": recording(c, rng.integers(40, 60, len(c))) for n, c in enumerate(courses)}
    return study_activity("test", NAMES, usual | others)


def found(result):
    return {
        name: [(d.kind, NAMES[d.step], d.start, d.stop) for d in deviations]
        for name, deviations in result.deviations.items()
        if deviations
    }


def test_each_kind_is_found_once_where_it_happens():
    result = study(
        ["abcde"] * 30,
        missing=recording("abde"),
        extra=recording("abfcde"),
        repeated=recording("abcdbe"),
        misplaced=recording("bcdae"),
        overlong=recording("abcde", [50, 50, 200, 50, 50]),
        stopped=recording("abc"),
        detour=recording("abcdebcd", [50] * 5 + [30, 90, 30]),
        flicker=recording("abaebcde", [50, 25, 2, 2, 25, 50, 50, 50]),
        gaps=recording("a.ab.cde", [25, 50, 25, 50, 50, 50, 50, 50]),
    )
    deviations = found(result)
    assert [kind for kind, *_ in deviations.pop("detour")] == ["repeated"]
    assert deviations == {
        "missing": [("missing", "c", 100, 100)],
        "extra": [("extra", "f", 100, 150)],
        "repeated": [("repeated", "b", 200, 250)],
        "misplaced": [("misplaced", "a", 150, 200)],
        "overlong": [("overlong", "c", 100, 300)],
        "stopped": [("missing", "d", 150, 150)],
    }
    reason = deviation_reason(result.deviations["stopped"][0], result)
    assert reason == "2 visits are missing after “c”: “d”, “e”"
    assert result.procedure.order == [0, 1, 2, 3, 4]


def test_loops_and_options_belong_to_the_procedure():
    result = study(["abcde", "abcbcde", "abce", "abcde"] * 4)
    assert not found(result) and result.procedure.kind == "ordered"
    assert [(s.recordings, s.returns) for s in result.procedure.steps[1:4]] == [
        (16, 4),
        (16, 4),
        (12, 0),
    ]


def test_a_free_order_is_no_deviation_but_a_missing_step_still_is():
    rng = np.random.default_rng(1)
    result = study(
        ["".join(rng.permutation(list(NAMES))) for _ in range(40)], odd=recording("fbeca")
    )
    assert result.procedure.kind == "varies" and len(found(result)) <= 3
    assert [d[:2] for d in found(result)["odd"]] == [("missing", "d")]
    assert study(["abc" * 9] * 6).procedure.kind == "cycles"


@pytest.mark.parametrize("courses", [["a"], ["abc", "cab"], ["."] * 6, ["abc"] * 3 + ["."]])
def test_too_little_to_go_by_gives_no_deviation(courses):
    assert not found(study(courses))


def test_the_alignment_is_the_best_common_subsequence():
    def best(a, b):
        if not (a and b):
            return 0
        pair = min(a[0][1], b[0][1]) ** 0.5 + best(a[1:], b[1:]) if a[0][0] == b[0][0] else 0
        return max(pair, best(a[1:], b), best(a, b[1:]))

    rng = np.random.default_rng(0)
    for _ in range(60):
        own, other = (Visits.of(Segments.from_frames(rng.integers(0, 3, 8))) for _ in range(2))
        (partners,) = align(own, other.steps[None], other.durations[None])
        paired = partners != NONE
        assert np.all(np.diff(partners[paired]) > 0)
        assert np.all(own.steps[paired] == other.steps[partners[paired]])
        gain = np.sqrt(np.minimum(own.durations[paired], other.durations[partners[paired]])).sum()
        pairs = (list(zip(v.steps, v.durations, strict=True)) for v in (own, other))
        assert gain == pytest.approx(best(*pairs))


def test_steps_of_one_name_merge():
    segments = Segments.from_stops([10, 40, 50, 60], [2, 0, NONE, 1])
    merged, confidence = merge_steps(segments, [1, 0.6, 0, 0.5], ["x", "y", "x"])
    assert merged.rows() == [(0, 40, 0), (40, 50, NONE), (50, 60, 1)]
    assert confidence == [0.7, 0, 0.5]


def test_deviations_planted_in_the_true_steps_of_mad_are_found(shared):
    tally = benchmark.measure(shared / "mad", 0, from_labels=True)
    assert tally["right"] / tally["reported"] > 0.85
    assert all(tally[kind, "found"] / tally[kind] > 0.8 for kind in KINDS)
