"""Find the runs that a user wants side by side, and draw their segments."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pipeline.commands.experiments import experiments_named
from pipeline.commands.finished_run import open_run, refuse_edited_segments
from pipeline.comparison.runs import ScoredRun, check_comparable, titled
from pipeline.segmentation.evaluation.protocols import EVERY
from pipeline.segments import NONE, Segments
from pipeline.support.errors import UserError, some
from pipeline.support.files import read_json
from pipeline.tracking.summaries import fetch_summary
from pipeline.workflow.decoded import Trial
from pipeline.workflow.split import load_truths

DEFAULT_RECORDINGS = 3


def _runs_named(reference: str) -> list[ScoredRun]:
    if Path(reference).is_dir():
        config, workspace = open_run(Path(reference))
        params = config.flat() | {"decode.method": config.decoder}
        return [ScoredRun(reference, read_json(workspace / "evaluation.json"), params)]
    if experiments := experiments_named(reference):
        return experiments
    if summary := fetch_summary(Path.cwd(), reference):
        return [ScoredRun(reference, summary.evaluation, summary.run["params"])]
    raise UserError(
        f"{reference} is no output folder, DVC experiment or MLflow run that is known here; "
        "give a folder, an experiment's name or a run's id"
    )


def find_runs(references: Sequence[str]) -> list[ScoredRun]:
    found = {run.source: run for reference in references for run in _runs_named(reference)}
    return list(found.values())


def _matched(
    run: ScoredRun, activity: str, recordings: list[str], labels: int
) -> dict[str, Segments]:
    """The first seed's segments, with each step as the label that it was scored as."""
    _, workspace = open_run(Path(run.source))
    refuse_edited_segments(Path(run.source), workspace)
    trial = Trial(**read_json(workspace / "decoded" / f"{activity}.json")[0])
    stored = read_json(workspace / "matching.json")[activity]["pairs"][0]
    pairs = stored if isinstance(stored, dict) else {EVERY: dict(stored)}  # as in format 1
    matched = {}
    for name in recordings:
        own, segments = pairs[name if name in pairs else EVERY], trial.segments[name]
        table = np.array([*[labels] * trial.steps, NONE])
        table[list(map(int, own))] = [label if label < labels else NONE for label in own.values()]
        matched[name] = Segments.from_stops(segments.stops, table[segments.values])
    return matched


def plot_runs(
    runs: list[ScoredRun], activity: str | None, recordings: list[str], out: Path
) -> None:
    """Colour bars of several runs on the same data, under their one truth."""
    from pipeline.comparison.figures import Bar, save_bars

    if elsewhere := [run.source for run in runs if not Path(run.source).is_dir()]:
        raise UserError(f"{elsewhere[0]}: colour bars need an output folder; or pass --against KEY")
    if len(sets := list(dict.fromkeys(run.data for run in runs))) > 1:
        raise UserError(f"these runs are on {some(sets)}; colour bars need one data set")
    check_comparable(runs, [])
    truths = load_truths(open_run(Path(runs[0].source))[1])
    scored = {
        name: own.get("scored", list(truths[name].recordings))
        for name, own in runs[0].evaluation["activities"].items()
    }
    holding = (name for name, own in scored.items() if set(recordings) <= set(own))
    if (activity := activity or next(holding, min(scored))) not in scored:
        raise UserError(f"--activity {activity}: use one of {some(list(scored), 10)}")
    if unknown := sorted(set(recordings) - set(scored[activity])):
        known = some(scored[activity], 10)
        raise UserError(f"--recording {unknown[0]}: it was not scored; use one of {known}")
    truth, recordings = truths[activity], recordings or scored[activity][:DEFAULT_RECORDINGS]
    bars = {name: [Bar("truth", truth.recordings[name])] for name in recordings}
    runs = titled(runs)
    for run in runs:
        twins = sum(other.title == run.title for other in runs) > 1  # which differ in their seeds
        for name, segments in _matched(run, activity, recordings, len(truth.names)).items():
            bars[name].append(Bar(f"{run.title} ({run.source})" if twins else run.title, segments))
    save_bars(bars, truth.names, f"{activity}: {runs[0].protocol}", out)


def plot_one_run(folder: Path, activity: str | None, recordings: list[str], out: Path) -> None:
    """The colour bars of its report, which need no labels."""
    from pipeline.report.figure import save_figure
    from pipeline.workflow.content import report_content
    from pipeline.workflow.studies import study_run

    config, workspace = open_run(folder)
    refuse_edited_segments(folder, workspace)
    save_figure(report_content(config, workspace, study_run(workspace)), out, activity, recordings)
