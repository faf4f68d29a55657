"""Deviations that show in the features, whatever the decoder made of them. All is synthetic."""

import numpy as np
import pytest

from benchmarks import deviations as benchmark
from pipeline.analysis.course import Course, learn_course
from pipeline.analysis.deviations import KINDS
from pipeline.analysis.expectation import FOREIGN, Expectation
from pipeline.analysis.sentences import deviation_reason
from pipeline.analysis.study import SegmentedRecording, study_activity
from pipeline.data.time_axis import TimeAxis
from pipeline.segments import Segments, equal_split

NAMES = "abcdefx"  # x is in no training recording
CENTRES = 1.5 * np.random.default_rng(0).normal(size=(len(NAMES), 12))


def recording(letters, lengths=60, seed=0):
    steps = np.repeat([NAMES.index(letter) for letter in letters], lengths)
    noise = np.random.default_rng(seed).normal(size=(len(steps), 12))
    return CENTRES[steps] + noise, Segments.from_frames(steps)


def training(courses, lengths=60):
    rng = np.random.default_rng(0)
    return [
        recording(letters, (lengths * rng.uniform(0.85, 1.15, len(letters))).astype(int), seed)
        for seed, letters in enumerate(courses, 1)
    ]


def learn(recordings):
    return learn_course(*zip(*recordings, strict=True))


@pytest.fixture(scope="module")
def course():
    return Course.from_arrays(learn(training(["abcdef"] * 12)).course.to_arrays())


@pytest.mark.parametrize(
    ("letters", "lengths", "expected"),
    [
        ("abcdef", 60, []),
        ("abcdef", 85, []),
        ("abdef", 60, [("missing", "c", 120, 120)]),
        ("abcd", 60, [("missing", "ef", 240, 240)]),
        ("abxcdef", 60, [("extra", "x", 120, 180)]),
        ("abcdbef", 60, [("repeated", "b", 240, 300)]),
        ("acdebf", 60, [("misplaced", "b", 240, 300)]),
        ("abcdef", [60, 60, 180, 60, 60, 60], [("overlong", "c", 120, 300)]),
        ("abxdef", 60, [("extra", "x", 120, 180), ("missing", "c", 180, 180)]),
    ],
)
def test_each_is_found_once_though_the_decoder_sees_nothing(course, letters, lengths, expected):
    features, _ = recording(letters, lengths)
    found = course.judge(features, equal_split(len(features), 6)).departures
    named = [(d.kind, "".join(NAMES[step] for step in d.steps)) for d in found]
    assert named == [one[:2] for one in expected]
    places = np.ravel([(d.start, d.stop) for d in found])
    assert places == pytest.approx(np.ravel([one[2:] for one in expected]), abs=15)


def test_a_training_recording_does_not_vouch_for_itself_and_an_option_is_no_deviation():
    found = learn(training(["abcdef", "abcdef", "abcef"] * 4 + ["abcdebf"])).departures
    assert not any(found[:-1]) and [(d.kind, d.step) for d in found[-1]] == [("repeated", 1)]


def test_a_free_order_noise_a_log_and_few_recordings_have_no_course_to_depart_from():
    rng = np.random.default_rng(0)
    free = learn(training(["".join(rng.permutation(list("abcdef"))) for _ in range(12)]))
    assert free is None or free.departures == [None] * 12
    assert not learn([(rng.normal(size=(300, 12)), equal_split(300, 4)) for _ in range(12)])
    assert not learn(training(["abc" * 20] * 6, 10))
    assert not learn(training(["abcdef"] * 4))


@pytest.mark.parametrize(
    ("letters", "foreign"),
    [("ab", False), ("de", False), ("abcdefabcdef", False), ("acdebf", False), ("x", True)],
)
def test_a_part_a_repeat_or_a_deviation_is_no_other_procedure(course, letters, foreign):
    assert (course.judge(*recording(letters)).fit < FOREIGN) == foreign


def test_another_sensor_is_no_other_procedure():
    expectation, _ = Expectation.fit(*zip(*training(["abcdef"] * 12), strict=True), 6)
    features, segments = recording("abcdef")
    assert expectation.familiarity.failed_checks(3 * features + 9, segments) == ["values"]
    assert expectation.judge(3 * features + 9, segments) == ([], [])
    assert "course" in expectation.judge(features[:, ::-1], segments).failed_checks


@pytest.mark.parametrize("features", [np.zeros((1, 12)), np.ones((3, 12)), np.zeros((5000, 12))])
def test_a_recording_without_content_is_judged_too(course, features):
    verdict = course.judge(features, equal_split(len(features), 1))
    assert verdict.fit < FOREIGN or verdict.departures


def test_a_step_too_short_for_the_course_is_still_missed_and_other_rates_go_without_it():
    lengths = np.array([90, 90, 8, 90, 90])
    recordings = [*training(["abcde"] * 12, lengths), recording("abde", 90)]
    recordings.append(recording("abcdxe", [90, 90, 8, 90, 70, 90]))
    recordings[-1] = recordings[-1][0], Segments.from_stops([90, 180, 188, 313, 438], range(5))
    found = learn(recordings).departures

    def reasons(last_rate):
        rates = [10] * 13 + [last_rate]
        given = {
            str(n): SegmentedRecording(own, [1] * len(own), TimeAxis(rates[n]), departures=found[n])
            for n, (_, own) in enumerate(recordings)
        }
        study = study_activity("test", NAMES, given)
        return [deviation_reason(d, study) for own in study.deviations.values() for d in own]

    missing, extra = reasons(10)
    assert missing.startswith("“c” is missing after “b”")
    assert extra.endswith("s after “d” are extra, and resemble none of the steps")
    assert float(extra.split()[0]) == pytest.approx(7, abs=1)
    assert reasons(12) == [missing]


def test_deviations_planted_in_mad_are_found_in_the_steps_of_the_model(shared):
    tally = benchmark.measure(shared / "mad", 3)
    assert tally["right"] / tally["reported"] > 0.75
    assert sum(tally[kind, "found"] for kind in KINDS) > 0.75 * sum(tally[kind] for kind in KINDS)
