"""Fitting and predicting, from the user's files to an output folder."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pipeline.states.clips import ClipLabelling
from pipeline.states.confidence import FEWEST_CLIPS, TypicalClip, Verdict
from pipeline.states.config import StatesConfig
from pipeline.states.inputs import Inputs, read_clips
from pipeline.states.model import fit_model
from pipeline.states.page import states_page
from pipeline.states.precision import ClipPrediction, Truth, precisions
from pipeline.states.results import SCORES, result_tables
from pipeline.states.stored_model import FOLDER, Fitted, load_model, model_files
from pipeline.states.true_states import read_truth
from pipeline.states.units import check_units
from pipeline.support.console import note, note_names
from pipeline.support.errors import UserError
from pipeline.support.files import json_text
from pipeline.support.model_files import DESCRIPTION
from pipeline.support.output import OutputFolder
from pipeline.tracking import Log, Tracker, tracked

EXPERIMENT = "hvq-states"
PAGE = "report.html"
RESULTS = ("actions.csv", "states.csv", "tracklets.csv", "skipped.csv", SCORES, PAGE)
# All other parameters shaped the model, and so cannot change after it is fitted.
PREDICTING = (
    *("data.boxes", "data.truth", "data.fps", "data.frames_in", "data.empty_rows"),
    *("data.time", "data.time_unit", "data.split_by", "detect"),
    *("clips.min_score", "extract.weights", "run.jobs", "train.device"),
)


def _truths(config: StatesConfig, inputs: Inputs) -> dict[str, Truth]:
    if not config.data.truth:
        return {}
    file, extents = Path(config.data.truth), {clip.name: clip.extent for clip in inputs.clips}
    truths = read_truth(file, [*extents, *inputs.skipped])
    check_units(file, truths, extents, inputs.form.unit)
    return truths


def _acting(config: StatesConfig, inputs: Inputs) -> dict[str, Any]:
    """The parameters that act on this kind of clip."""
    keys = ["seed", "fit", "data.truth"]
    if inputs.videos:
        keys += ["data.boxes", "clips", "extract", "run", "train"]
        if config.detect.object and not config.data.boxes:
            keys.append("detect")
            config = config.updated({"clips.min_score": config.clips.least_detector_score})
    elif inputs.cutting:
        keys += ["data", "clips.chunk_seconds", "clips.tracklet_seconds", "run"]
    return {key: value for key, value in config.flat(*keys).items() if key != "data.root"}


def _results(
    fitted: Fitted,
    inputs: Inputs,
    labellings: Sequence[ClipLabelling],
    confidences: Sequence[float],
    truths: Mapping[str, Truth],
    log: Log,
) -> dict[str, bytes]:
    """The files to write. The scores also go to the log, and the doubts to the user."""
    found = {
        c.name: ClipPrediction.of(c, one) for c, one in zip(inputs.clips, labellings, strict=True)
    }
    separation = fitted.reference.separation if fitted.reference else None
    verdict = Verdict(dict(zip(found, confidences, strict=False)), separation)
    if verdict.warning:
        note(verdict.warning)
    else:
        note_names({"These clips do not fit, and may show something else": verdict.misfits})
    log.params |= _acting(fitted.config, inputs)
    log.tags["data"] = inputs.title
    log.metrics |= {"clips": len(found), "skipped_clips": len(inputs.skipped)}
    if separation is not None:
        log.metrics |= {"separation": round(separation, 3), "misfit_clips": len(verdict.misfits)}
    if truths:
        log.metrics |= precisions(truths, found)
    texts = result_tables(inputs.clips, labellings, found, inputs.skipped, verdict)
    texts[SCORES] = json_text(log.metrics | {"unit": inputs.form.unit})
    texts[PAGE] = states_page(inputs, found, truths, log.metrics, fitted.model.method, verdict)
    return {name: text.encode(errors="replace") for name, text in texts.items()}


def fit_clips(
    clips: Path, out: Path, config: StatesConfig, tracker: Tracker | None
) -> dict[str, float]:
    if config.detect.object and config.data.boxes:
        raise UserError("--object finds the boxes that --boxes gives; leave out one of them")
    output = OutputFolder(out, clips)
    params = config.flat("seed", "fit") | {"data.root": clips}
    name = f"fit {clips.resolve().name} ({config.fit.method})"
    with output.locked(), tracked(tracker, EXPERIMENT, name, params) as log:
        inputs = read_clips([clips], config, output)
        truths = _truths(config, inputs)  # read now, so that a fault in them costs no time
        model, solution = fit_model(inputs.clips, config.fit, config.seed)
        if solution:
            log.metrics["objective"] = float(f"{solution.objective:.9g}")
            log.curves |= solution.curves
        config = replace(config, clips=inputs.cutting or config.clips)
        config = config.updated({"fit.beta": model.rounding.beta})
        labellings = model.label(inputs.clips)
        enough = len(labellings) >= FEWEST_CLIPS
        reference, confidences = TypicalClip.of(inputs.clips, labellings) if enough else (None, [])
        fitted = Fitted(model, config, inputs.form, reference)
        output.write(
            _results(fitted, inputs, labellings, confidences, truths, log) | model_files(fitted)
        )
        log.artifacts += [out / name for name in (*RESULTS, FOLDER)]
        return dict(log.metrics)


def predict_clips(
    folder: Path,
    sources: Sequence[Path],
    out: Path,
    settings: Mapping[str, Any],
    tracker: Tracker | None,
) -> dict[str, float]:
    fitted = load_model(folder)
    fitted = fitted._replace(config=fitted.config.adjusted(settings, PREDICTING))
    model, config, form, reference = fitted
    if (out / FOLDER / DESCRIPTION).exists():
        raise UserError(f"--out {out} holds the results of a fit, which would be lost; use another")
    output = OutputFolder(out, *sources)
    params = {"model": folder, "data.root": ", ".join(map(str, sources))}
    with output.locked(), tracked(tracker, EXPERIMENT, "predict", params) as log:
        inputs = read_clips(sources, config, output, form)
        truths, labellings = _truths(config, inputs), model.label(inputs.clips)
        confidences = list(map(reference.confidence, inputs.clips, labellings)) if reference else []
        output.write(_results(fitted, inputs, labellings, confidences, truths, log))
        log.artifacts += [out / name for name in RESULTS]
        return dict(log.metrics)
