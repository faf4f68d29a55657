"""Findings in plain words, the same in the tables, the report and the console."""

import re
from collections.abc import Iterator, Sequence

from pipeline.analysis.deviations import Deviation
from pipeline.analysis.groups import LEVEL, GroupPair
from pipeline.analysis.study import Study
from pipeline.segments import NONE
from pipeline.support.errors import some

FAILED_CHECKS = {
    "values": "its values lie far from those of every training recording",
    "steps": "its segments do not resemble the steps that they were given",
    "course": "it does not go through the stages that the training recordings share",
    "pace": "it changes from frame to frame much faster than the training recordings",
}


def _amount(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def deviation_reason(deviation: Deviation, study: Study) -> str:
    def quoted(step: int) -> str:
        return f"“{study.names[step]}”"

    def time(value: float) -> str:
        return f"{_amount(value)} {study.unit}"

    step, steps = quoted(deviation.step), deviation.steps
    place = "at the start" if deviation.after == NONE else f"after {quoted(deviation.after)}"
    others = f"{deviation.share:.0%} of the recordings compared"
    if deviation.kind == "missing":
        where = "" if study.procedure.kind == "varies" else f" {place}"
        if not steps:
            return (
                f"About {time(deviation.usual)} of {step} are missing; {others} take longer there"
            )
        if len(steps) == 1:
            return f"{quoted(steps[0])} is missing{where}; {others} have it"
        names = list(map(quoted, steps))
        listed = ", ".join(names) if len(names) <= 4 else f"all from {names[0]} to {names[-1]}"
        return f"{len(steps)} visits are missing{where}: {listed}"
    if deviation.kind == "overlong":
        usual = (
            f"{deviation.duration / deviation.usual:.1f} times the usual {time(deviation.usual)}"
        )
        what = step if steps else f"The stretch around {step}"
        reason = f"{what} is overlong: {time(deviation.duration)}, {usual} at this point"
    elif deviation.step == NONE:
        reason = f"{time(deviation.duration)} {place} are extra, and resemble none of the steps"
    else:
        reason = f"{step} is {deviation.kind} {place}; {others} do not have it there"
    return reason if len(steps) <= 1 else f"A detour of {len(steps)} visits, in which {reason}"


def in_unit(sentence: str, study: Study) -> str:
    """Training knows no frame rate, so what it says is in frames."""
    rates = {round(study.axis(recording).fps, 1) for recording in study.training.values()}
    if not study.timed or len(rates) > 1:
        return sentence
    fps = study.axis(next(iter(study.training.values()))).fps

    def seconds(frames: re.Match[str]) -> str:
        return f"{_amount(int(frames[1].replace(',', '')) / fps)} s"

    return re.sub(r"(\d[\d,]*) frames?\b", seconds, sentence)


def other_procedure_reason(failed_checks: Sequence[str]) -> str:
    reasons = ", and ".join(FAILED_CHECKS[check] for check in failed_checks)
    return f"This does not look like the procedure: {reasons}"


def _pair_warnings(pair: GroupPair, units: str) -> Iterator[str]:
    both, sizes = f"“{pair.first}” and “{pair.second}”", f"{pair.sizes[0]} and {pair.sizes[1]}"
    if pair.left_out:
        kept = "in both groups" if pair.paired else "in just one of the groups"
        yield f"{both} are compared on the subjects {kept}, which leaves out {pair.left_out}."
    if pair.contrast is None:
        yield f"{both} are not compared: they have {sizes} {units}, and each needs two."
    elif pair.contrast.least_p > LEVEL:
        yield (
            f"{both} have {sizes} {units}, too few to show a difference however large: "
            f"the corrected p cannot fall below {pair.contrast.least_p:.2g}."
        )


def group_warnings(study: Study) -> list[str]:
    if (groups := study.groups) is None:
        return []
    units, warnings = "subjects" if groups.by_subject else "recordings", []
    if not groups.pairs:
        warnings.append("All recordings are in one group, so there is nothing to compare.")
    if not groups.by_subject:
        warnings.append(
            "The groups name no subjects, so every recording counts as independent. "
            "If anyone was recorded twice, add a column subject, or differences will be overstated."
        )
    if groups.holders:
        held = (f"“{study.names[step]}” ({some(names)})" for step, names in groups.holders.items())
        warnings.append(
            f"Some steps belong to a few {units} only, and may be their own manner and no mark of "
            f"their group: {', '.join(held)}."
        )
    return warnings + [text for pair in groups.pairs for text in _pair_warnings(pair, units)]
