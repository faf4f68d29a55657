"""The table of methods × data sets for one score."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from pipeline.comparison.intervals import Variance, half_width, variances
from pipeline.comparison.runs import ScoredRun, check_comparable, titled
from pipeline.segmentation.evaluation.metrics import KEYS
from pipeline.support.errors import UserError

MEAN = "mean of all"


@dataclass(frozen=True)
class Cell:
    mean: float
    spread: float | None  # the sample standard deviation over seeds
    seeds: int
    difference: float | None = None  # from the first row
    margin: float | None = None  # half the width of that difference's interval


@dataclass(frozen=True)
class ScoreTable:
    score: str
    columns: list[str]
    rows: dict[str, dict[str, Cell]]  # by title and column; a method may lack a data set
    protocol: str
    caveats: list[str]


def _by_seed(runs: Sequence[ScoredRun], score: str) -> list[float]:
    return [own[score] for run in runs for own in run.seeds.values()]


def cell_of(
    cells: Sequence[Sequence[ScoredRun]], firsts: Sequence[Sequence[ScoredRun]], score: str
) -> Cell:
    """The mean over some data sets, from each one's runs and those of the first row."""
    values = [_by_seed(runs, score) for runs in cells]
    mean, counts = fmean(map(fmean, values)), set(map(len, values))
    alike = len(counts) == 1 and min(counts) > 1
    spread = stdev(map(fmean, zip(*values, strict=True))) if alike else None
    if not firsts or not all(firsts):
        return Cell(mean, spread, min(counts))
    difference = mean - fmean(fmean(_by_seed(runs, score)) for runs in firsts)
    found = [variances(first, runs, score) for first, runs in zip(firsts, cells, strict=True)]
    parts = [Variance(p.value / len(cells) ** 2, p.freedom) for own in found for p in own or ()]
    return Cell(mean, spread, min(counts), difference, half_width(parts) if all(found) else None)


def check_scores(scores: Sequence[str]) -> None:
    if unknown := [score for score in scores if score not in KEYS]:
        raise UserError(f"--score {unknown[0]}: use one of {', '.join(KEYS)}")


def _table(runs: Sequence[ScoredRun], score: str) -> ScoreTable:
    sets = list(dict.fromkeys(run.data for run in runs))
    grid = {
        title: {data: [r for r in runs if (r.title, r.data) == (title, data)] for data in sets}
        for title in dict.fromkeys(run.title for run in runs)
    }
    columns = {data: [data] for data in sets} | ({MEAN: sets} if len(sets) > 1 else {})
    first = grid[runs[0].title]
    rows = {
        title: {
            column: cell_of(
                [own[data] for data in among],
                [] if own is first else [first[data] for data in among],
                score,
            )
            for column, among in columns.items()
            if all(own[data] for data in among)
        }
        for title, own in grid.items()
    }
    said = ["supervision", "caveat"] if score in ("f1", "f1_majority") else ["supervision"]
    caveats = [
        f"{run.data}: {sentence}"
        for run in runs
        for key in said
        if (sentence := run.evaluation["summary"].get(key))
    ]
    return ScoreTable(score, list(columns), rows, runs[0].protocol, list(dict.fromkeys(caveats)))


def compare_runs(runs: Sequence[ScoredRun], scores: Sequence[str]) -> list[ScoreTable]:
    check_scores(scores)
    check_comparable(runs, scores)
    return [_table(titled(runs), score) for score in scores]
