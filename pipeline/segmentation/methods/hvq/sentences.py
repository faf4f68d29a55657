"""What the default method concluded, in words for the user."""

from collections.abc import Sequence

from pipeline.segmentation.methods.hvq.corpus import run_bounds
from pipeline.segmentation.methods.hvq.diagnosis import LEANING, Diagnosis
from pipeline.segmentation.methods.hvq.solution import Solution
from pipeline.segmentation.methods.hvq.time_scale import oscillates
from pipeline.segmentation.methods.method import Findings
from pipeline.segments import Floats

MOSTLY_PERSONAL = 0.2
RECURRING = 1.5  # passes
TRUST = ((0.85, "high"), (0.65, "moderate"), (0.0, "low"))


def of_discovery(
    solution: Solution,
    diagnosis: Diagnosis,
    reliability: float,
    order: str,
    recordings: Sequence[Floats],
) -> Findings:
    trust = _trust(solution, diagnosis, reliability)
    findings = Findings(
        [_order(solution, diagnosis, order), time_scale(solution), trust],
        shared_steps=not diagnosis.faint,
    )
    if (whole := len(solution.view.frames)) < len(recordings):
        findings.conclusions.append(
            f"Most of the {len(recordings)} files go on where the one before stopped, "
            f"so the steps were learned from them joined into {whole}."
        )
    if diagnosis.faint:
        findings.warnings.append(
            "No shared steps were found: nothing lasts and recurs from one recording to the next. "
            f"The segments {'mostly follow the clock' if solution.clock else 'mean little'}. "
            "Give more recordings, other features, or a few labelled examples."
        )
    elif diagnosis.personal > MOSTLY_PERSONAL and not solution.one_pass:
        findings.warnings.append(
            "Several steps belong to a few recordings only. Unless each recording holds just a "
            "part of the procedure, they tell people or set-ups apart, and not what is done."
        )
    if oscillates(recordings):
        findings.warnings.append(
            "The features oscillate, as raw signals do. If steps are to last longer than a swing, "
            "set data.window to a few swings."
        )
    return findings


def of_examples(solution: Solution, ordered: bool) -> Findings:
    order = "follow" if ordered else "do not keep to"
    return Findings([f"The recordings {order} the examples' order.", time_scale(solution)])


def time_scale(solution: Solution) -> str:
    view, (hierarchy, posteriors) = solution.view, solution.nested
    steps = hierarchy[posteriors.argmax(axis=1), -1]
    segments = len(run_bounds(steps, view.corpus)) - 1
    frames = len(steps) * view.pooling / segments
    every = "every frame" if view.pooling == 1 else f"every {view.pooling} frames"
    return (
        f"A segment lasts about {frames:,.0f} frames on average; changes were looked for {every}."
    )


def _order(solution: Solution, diagnosis: Diagnosis, order: str) -> str:
    steps = f"The {diagnosis.sizes[-1]} steps"
    if order == "fixed" or (solution.one_pass and diagnosis.faint):
        return f"{steps} were {'required' if order == 'fixed' else 'assumed'} to come in one order."
    if solution.one_pass:
        return f"{steps} come once each, in one order."
    if diagnosis.passes > RECURRING or solution.view.kind == "log":
        return f"{steps} recur within a recording."
    if diagnosis.timing > LEANING:
        return f"{steps} come about once each, in a usual order from which recordings may depart."
    return f"{steps} come about once each, in an order that varies."


def _trust(solution: Solution, diagnosis: Diagnosis, reliability: float) -> str:
    level = next(word for least, word in TRUST if reliability >= least)
    if diagnosis.faint:
        return "Trust is low: the features hardly tell these steps apart."
    if len(solution.view.corpus.spans) == 1:
        return "Trust is low: one recording cannot show which of its steps others would share."
    if solution.clock:
        return f"Trust is {level}: the recordings line up, but unclear cuts are spread evenly."
    return (
        f"Trust is {level}: different starts agree on {diagnosis.search.agreement:.0%} of the "
        f"frames, and the steps explain {diagnosis.explained:.0%} of the features' variation."
    )
