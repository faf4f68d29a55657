"""What a training set's features lead one to expect of a recording."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from pipeline.analysis.course import Course, learn_course
from pipeline.analysis.deviations import Deviation
from pipeline.analysis.familiarity import Familiarity
from pipeline.segments import Floats, Segments
from pipeline.support.model_files import Arrays

COURSE = "course."  # before the names of its arrays
FOREIGN, FAMILIAR = 0.15, 0.4  # shares of the usual fit to the course
Departures = list[Deviation] | None


class Judgement(NamedTuple):
    failed_checks: list[str]  # any means that it is another procedure
    departures: Departures  # from the course, in frames; None without one


@dataclass(frozen=True)
class Expectation:
    """Either part is None where the training set cannot give it."""

    familiarity: Familiarity | None = None
    course: Course | None = None

    @classmethod
    def fit(
        cls, recordings: Sequence[Floats], segments: Sequence[Segments], steps: int
    ) -> tuple[Self, list[Departures]]:
        """With each of these recordings' departures from the others."""
        course, departures = learn_course(recordings, segments) or (None, [None] * len(segments))
        return cls(Familiarity.fit(recordings, segments, steps), course), departures

    def judge(self, features: Floats, segments: Segments) -> Judgement:
        failed = self.familiarity.failed_checks(features, segments) if self.familiarity else []
        if self.course is None:
            return Judgement(failed, None)
        fit, departures = self.course.judge(features, segments)
        if fit >= FAMILIAR:  # the same procedure, if perhaps with another camera or sensor
            failed = [check for check in failed if check != "values"]
        if self.course.timing:  # then the fit says the same, and wrongs fewer parts of recordings
            failed = [check for check in failed if check != "steps"]
        return Judgement([*failed, "course"] if fit < FOREIGN else failed, departures)

    def to_arrays(self) -> Arrays:
        of_course = self.course.to_arrays() if self.course else {}
        arrays = {COURSE + name: array for name, array in of_course.items()}
        return arrays | (vars(self.familiarity) if self.familiarity else {})

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        course = {n.removeprefix(COURSE): a for n, a in arrays.items() if n.startswith(COURSE)}
        rest = {name: array for name, array in arrays.items() if not name.startswith(COURSE)}
        return cls(
            Familiarity(**rest) if rest else None, Course.from_arrays(course) if course else None
        )
