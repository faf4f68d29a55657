"""What a comparison knows of a run, what it calls it, and which runs it refuses to mix."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from pipeline.config import METHODS, Config, Evaluate
from pipeline.segmentation.effective import effective_parameters
from pipeline.segmentation.evaluation.protocols import describe
from pipeline.support.errors import UserError
from pipeline.tracking.records import as_typed

# These say where and how often a method ran, or how it was scored, but not what it is.
NO_METHOD = (
    *("seed", "run.", "match.", "evaluate.", "train.method", "train.device", "train.curves"),
    *("train.code", "data.name", "data.root", "data.test", "data.groups", "data.labels"),
)
DESCRIBE_DATA = ("data.", "extract.")  # these may differ between the data sets of one row


@dataclass(frozen=True)
class ScoredRun:
    source: str  # as the user named it
    evaluation: dict[str, Any]  # the content of evaluation.json
    params: dict[str, Any]  # as in run.json
    title: str = ""  # of its row

    @property
    def data(self) -> str:
        return str(self.evaluation["summary"]["data"])

    @property
    def method(self) -> str:
        return str(self.params["train.method"])

    @property
    def protocol(self) -> str:
        return str(self.evaluation["summary"].get("protocol", describe(Evaluate())))

    @cached_property
    def acting(self) -> dict[str, Any]:
        """The parameters that acted. Asking a user's own method would run its code."""
        if self.method not in METHODS:
            return self.params
        acting = effective_parameters(Config().updated(self.params))
        names = acting.get("train.examples")  # they differ by data set, but their number need not
        return acting | ({"train.examples": len(names)} if isinstance(names, list) else {})

    @property
    def seeds(self) -> dict[str, dict[str, float]]:
        """The scores of each. A run of format 1 kept only their mean."""
        return self.evaluation.get("seeds") or {"mean": self.evaluation["summary"]}

    def may_share_a_seed(self, other: Self) -> bool:
        """If so, the two are not pooled. A run of format 1 does not say which seeds it had."""
        return bool(self.seeds.keys() & other.seeds.keys()) or "mean" in self.seeds | other.seeds


def _varying(runs: Sequence[ScoredRun]) -> list[str]:
    values: dict[tuple[str, str], set[str]] = defaultdict(set)
    for run in runs:
        for key, value in run.acting.items():
            values[key, run.data if key.startswith(DESCRIBE_DATA) else ""].add(as_typed(value))
    keys = (key for (key, _), seen in values.items() if len(seen) > 1)
    return [key for key in dict.fromkeys(keys) if not key.startswith(NO_METHOD)]


def _title(run: ScoredRun, keys: list[str]) -> str:
    """Its method, what varies among that method's runs, and a decoder that is not its own."""
    if run.method in METHODS:
        own = Config().updated({"train.method": run.method}).decoder
        if run.acting["decode.method"] != own:
            keys = [*keys, "decode.method"]
    values = {key: run.acting.get(key) for key in keys}
    return " ".join(
        [run.method, *(f"{k}={as_typed(v)}" for k, v in values.items() if v is not None)]
    )


def titled(runs: Sequence[ScoredRun], without: str | None = None) -> list[ScoredRun]:
    """Runs with one title and data set differ only in their seeds, and in `without`."""
    methods = {run.method: [other for other in runs if other.method == run.method] for run in runs}
    keys = {m: [key for key in _varying(own) if key != without] for m, own in methods.items()}
    named: list[ScoredRun] = []
    for run in runs:
        title = run.title or _title(run, keys[run.method])
        twins = [
            other
            for other in named
            if (other.title, other.data) == (title, run.data)
            and other.may_share_a_seed(run)
            and other.acting.get(without or "") == run.acting.get(without or "")
        ]
        # A sweep repeats a method for each value of a parameter that does not act on it.
        if not any(t.evaluation == run.evaluation and t.params != run.params for t in twins):
            named.append(replace(run, title=f"{title} ({run.source})" if twins else title))
    return named


def check_scored(runs: Sequence[ScoredRun]) -> None:
    for run in runs:
        if not run.evaluation["activities"]:
            raise UserError(f"{run.source} has no scores; compare runs on labelled recordings")


def check_comparable(runs: Sequence[ScoredRun], scores: Sequence[str]) -> None:
    check_scored(runs)
    first_on: dict[str, ScoredRun] = {}
    for run in runs:
        if run.protocol != runs[0].protocol:
            raise UserError(
                f"{runs[0].source} and {run.source} follow different protocols, so their scores "
                f'cannot be compared: "{runs[0].protocol}" against "{run.protocol}"'
            )
        if "jsd" in scores and run.evaluation["jsd_bin"] != runs[0].evaluation["jsd_bin"]:
            raise UserError(
                f"{runs[0].source} and {run.source} differ in evaluate.jsd_bin; make it the same"
            )
        first = first_on.setdefault(run.data, run)
        truths = {own.evaluation.get("truth") for own in (first, run)} - {None}
        counts = {own.evaluation["summary"]["scored_recordings"] for own in (first, run)}
        if len(truths) > 1 or len(counts) > 1:
            raise UserError(
                f"{first.source} and {run.source} were scored on different recordings or labels of "
                f"{run.data}; give both the same data, data.test and train.examples"
            )
