"""The summary run: every parameter and score of a pipeline run, whichever stages were reused."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from pipeline.config import Config
from pipeline.data.catalogue.data_sets import with_data_defaults
from pipeline.data.result_tables import GROUP_TABLE, TABLES
from pipeline.segmentation.effective import effective_parameters
from pipeline.support.files import read_json
from pipeline.tracking import Log, Tracker
from pipeline.tracking.links import escaped
from pipeline.tracking.models import ModelFolder
from pipeline.tracking.records import SUMMARIES, as_typed
from pipeline.workflow.evaluate import log_scores
from pipeline.workflow.workspace import Workspace

FILES = (
    "report.html",
    "run.json",
    "evaluation.json",
    "matching.csv",
    "seed_scores.csv",
    "recording_scores.csv",
    *TABLES,
    GROUP_TABLE,
)
HEADLINE = {"mof": "MoF", "f1@50": "F1@50", "f1": "F1", "jsd": "JSD"}
TERMS = ("protocol", "supervision", "caveat")  # sentences of the summary that go with the scores
# These decide whether two scores can be compared at all, so they lead a run's name.
LEADING = ("train.examples", "evaluate.matching", "data.test", "train.method")
UNNAMED = ("data.name", "data.root", "run.jobs", "run.scheduler", "train.code")
LONGEST_CHANGES = 160  # characters of a name, of which MLflow keeps 250


def run_name(
    config: Config, acting: Collection[str], data: str, experiment: str | None = None
) -> str:
    """What differs from the defaults and acts, then the data, then DVC's name for the run."""
    given = with_data_defaults(config).flat()
    defaults = with_data_defaults(Config().updated(config.flat("data.name", "data.root"))).flat()
    changes = " ".join(
        f"{key}={as_typed(given[key])}"
        for key in dict.fromkeys([*LEADING, *given])
        if key not in UNNAMED
        and given.get(key) != defaults.get(key)
        and any(f"{name}.".startswith(f"{key}.") for name in acting)
    )
    if len(changes) > LONGEST_CHANGES:
        changes = changes[:LONGEST_CHANGES] + "…"
    name = f"{changes or 'defaults'} on {data}"
    return (f"{name} [{experiment}]" if experiment else name)[:250]


def _headline(summary: dict[str, Any], measures: dict[str, float]) -> str:
    spread = summary.get("spread", {})
    scores = [
        f"{title} **{summary[key]:.1f}**" + (f" ± {spread[key]:.1f}" if key in spread else "")
        for key, title in HEADLINE.items()
        if key in summary
    ]
    if scores:
        figures = f"{', '.join(scores)}. Higher is better, except for JSD, where lower is."
    else:
        shown = (f"{escaped(key)} **{value:.3f}**" for key, value in measures.items())
        figures = f"No recording was scored. Measures that need no labels: {', '.join(shown)}."
    terms = (escaped(as_typed(summary[key])) for key in TERMS if summary.get(key))
    return " ".join([figures, *terms])


def _model(folder: Path) -> ModelFolder:
    stored = read_json(folder / "model.json")
    windowed = stored["params"].get("data.window")  # its width is then that of a window's features
    return ModelFolder(folder, None if windowed else stored["width"], stored["columns"])


def log_summary(config: Config, workspace: Workspace, tracker: Tracker) -> None:
    details = read_json(workspace / "evaluation.json")
    summary, measures = details["summary"], read_json(workspace.metrics / "measures.json")
    stages = workspace.lineage("report")
    files = [*(workspace / name for name in FILES), workspace.metrics / "scores.json"]
    root, acting = config.data.root, workspace.as_extracted(effective_parameters(config))
    log = Log(
        params=acting | workspace.settled_parameters(),
        artifacts=[path for path in files if path.exists()],
        description=_headline(summary, measures),
        dataset={
            "name": summary["data"],
            "digest": workspace.fingerprint("prepare"),
            "source": str(Path(root).resolve()) if root else config.data.name,
        },
        models=[_model(folder) for folder in sorted((workspace / "models").iterdir())],
        stages=stages,
    )
    log_scores(details, log)
    log.metrics |= measures  # second, since Compare plots the first metric
    # What is no score tells how to read the scores: on which data, by which protocol.
    log.tags |= {key: summary[key] for key in summary.keys() - log.metrics.keys() - {"spread"}}
    for activity, history in workspace.histories().items():
        log.curves[f"per_activity/{activity}/loss"] = history["losses"]
    name = run_name(config, acting, summary["data"], tracker.command.experiment)
    with tracker.run(SUMMARIES, name, log, tracker.command.started):
        pass
