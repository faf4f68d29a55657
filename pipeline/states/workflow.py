"""Fitting and predicting, from the user's files to an output folder."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pipeline.states.config import StatesConfig
from pipeline.states.inputs import Inputs, read_clips
from pipeline.states.model import StateModel, fit_model
from pipeline.states.page import states_page
from pipeline.states.precision import Prediction, Truth, precisions
from pipeline.states.results import result_tables
from pipeline.states.stored_model import FOLDER, load_model, model_files
from pipeline.states.true_states import read_truth
from pipeline.support.errors import UserError
from pipeline.support.files import json_text
from pipeline.support.model_files import DESCRIPTION
from pipeline.support.output import OutputFolder
from pipeline.tracking import Log, Tracker, tracked

EXPERIMENT = "hvq-states"
PAGE, SCORES = "report.html", "scores.json"
RESULTS = ("actions.csv", "states.csv", "tracklets.csv", "skipped.csv", SCORES, PAGE)
# All other parameters shaped the model, and so cannot change after it is fitted.
PREDICTING = (
    *("data.boxes", "data.truth", "data.fps", "data.frames_in", "data.empty_rows"),
    *("clips.min_score", "extract.weights", "run.jobs", "train.device"),
)


def _truths(config: StatesConfig, inputs: Inputs) -> dict[str, Truth]:
    names = [*(clip.name for clip in inputs.clips), *inputs.skipped]
    return read_truth(Path(config.data.truth), names) if config.data.truth else {}


def _results(
    model: StateModel, inputs: Inputs, truths: Mapping[str, Truth], log: Log
) -> dict[str, bytes]:
    """The files to write. The scores also go to the log."""
    labellings = model.label(inputs.clips)
    found = {c.name: Prediction.of(c, one) for c, one in zip(inputs.clips, labellings, strict=True)}
    log.metrics |= {"clips": len(found), "skipped_clips": len(inputs.skipped)}
    if truths:
        log.metrics |= precisions(truths, found)
    texts = result_tables(inputs.clips, labellings, found, inputs.skipped)
    texts[SCORES] = json_text(log.metrics)
    texts[PAGE] = states_page(inputs, found, truths, log.metrics, model.method)
    return {name: text.encode(errors="replace") for name, text in texts.items()}


def fit_clips(
    clips: Path, out: Path, config: StatesConfig, tracker: Tracker | None
) -> dict[str, float]:
    output = OutputFolder(out, clips)
    params = config.flat() | {"data.root": clips}
    name = f"fit {clips.resolve().name} ({config.fit.method})"
    with output.locked(), tracked(tracker, EXPERIMENT, name, params) as log:
        inputs = read_clips([clips], config, output)
        truths = _truths(config, inputs)  # read now, so that a fault in them costs no time
        model, solution = fit_model(inputs.clips, config.fit, config.seed)
        if solution:
            log.metrics["objective"] = float(f"{solution.objective:.9g}")
            log.curves |= solution.curves
        files = _results(model, inputs, truths, log) | model_files(model, config, inputs.form)
        output.write(files)
        log.artifacts += [out / name for name in (*RESULTS, FOLDER)]
        return dict(log.metrics)


def predict_clips(
    folder: Path,
    sources: Sequence[Path],
    out: Path,
    settings: Mapping[str, Any],
    tracker: Tracker | None,
) -> dict[str, float]:
    model, fitted, form = load_model(folder)
    config = fitted.adjusted(settings, PREDICTING)
    if (out / FOLDER / DESCRIPTION).exists():
        raise UserError(f"--out {out} holds the results of a fit, which would be lost; use another")
    output = OutputFolder(out, *sources)
    params = config.flat() | {"model": folder}
    with output.locked(), tracked(tracker, EXPERIMENT, "predict", params) as log:
        inputs = read_clips(sources, config, output, form)
        output.write(_results(model, inputs, _truths(config, inputs), log))
        log.artifacts += [out / name for name in RESULTS]
        return dict(log.metrics)
