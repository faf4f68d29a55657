"""The Python interface, in scikit-learn's manner."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from pipeline.config import Config
from pipeline.data.config import RECIPE_KEYS
from pipeline.data.features.in_memory import InMemory, read_in_memory
from pipeline.data.features.table import Columns
from pipeline.nn.devices import find_devices
from pipeline.segmentation.decoding.decoders import Decoded, decode_recording
from pipeline.segmentation.effective import idle_parameters, stored_decoding, training_parameters
from pipeline.segmentation.lessons import steps_with
from pipeline.segmentation.methods.method import Findings, Scorer
from pipeline.segmentation.methods.registry import METHODS, load_method, method_name
from pipeline.segmentation.model import Model
from pipeline.segmentation.targets import Labels, chosen_labels, classes_of, examples_in
from pipeline.segmentation.training import requested_steps, train_activity
from pipeline.segments import NONE, Floats, Ints
from pipeline.support.errors import UserError
from pipeline.support.threads import one_thread, side_by_side

SHORT_NAMES = {
    "steps": "data.steps",
    "method": "train.method",
    "decoder": "decode.method",
    "codebooks": "vq.codebooks",
    "order": "decode.order",
    "epochs": "train.epochs",
    "device": "train.device",
    "seed": "seed",
}
Recordings = ArrayLike | Iterable[ArrayLike]


def _is_one_recording(recordings: Any) -> bool:
    return getattr(recordings, "ndim", 0) == 2


class Segmenter:
    """Finds the steps of one activity in recordings, each an array of frames × features.

    An argument left at None keeps the default of params.yaml, and `params` takes any other key
    of that file, such as `{"fifa.sharpness": 33}`.
    """

    model_: Model
    labels_: list[Labels]  # what `predict` gives for the training recordings
    classes_: Labels  # what `predict` calls each step: its number, or its label in `y`
    findings_: Findings  # what training concluded, and what it warns of
    n_steps_: int
    _scorer: Scorer | None

    def __init__(
        self,
        steps: int | str | None = None,
        *,
        method: str | None = None,
        decoder: str | None = None,
        codebooks: list[int | str] | None = None,
        order: str | None = None,
        epochs: int | None = None,
        device: str | None = None,
        seed: int | None = None,
        params: dict[str, Any] | None = None,
    ) -> None:
        self.steps, self.method, self.decoder, self.codebooks = steps, method, decoder, codebooks
        self.order, self.epochs, self.device, self.seed = order, epochs, device, seed
        self.params = params

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in (*SHORT_NAMES, "params")}

    def set_params(self, **values: Any) -> Self:
        if unknown := values.keys() - self.get_params().keys():
            raise UserError(
                f"unknown parameter {min(unknown)}; use one of {', '.join(self.get_params())}"
            )
        vars(self).update(values)
        return self

    @property
    def config(self) -> Config:
        given = {key: getattr(self, name) for name, key in SHORT_NAMES.items()}
        return (
            Config()
            .updated(self.params or {})
            .updated({k: v for k, v in given.items() if v is not None})
        )

    def fit(self, recordings: Recordings, y: Any = None) -> Self:
        """`y` has, for each recording, None or a label for each row. docs/examples.md has more."""
        one, config = _is_one_recording(recordings), self.config
        given: list[Any] = [recordings] if one else list(recordings)  # type: ignore[arg-type]
        if not given:
            raise UserError("there are no recordings; give a list of frames × features arrays")
        if config.data.test:
            raise UserError("data.test names files; in Python, leave those recordings out of fit")
        read = read_in_memory(given, config.data)
        chosen = chosen_labels([y] if one and y is not None else y, len(given), config)
        config = config.updated({"train.examples": list(chosen)})
        for sentence in idle_parameters(config):
            warnings.warn(sentence, stacklevel=2)
        if chosen:
            examples, labels = examples_in(chosen, given, read, config)
            steps: int | None = steps_with(examples, config, "this activity")
        else:
            examples, labels, steps = None, [], requested_steps(config, "this activity", None)
        method = load_method(config.train.method)
        device = find_devices(method.device_choice(training_parameters(config)))[0]
        trained = train_activity(
            read.features,
            config,
            steps,
            config.seed,
            device,
            config.run.workers,
            examples=examples,
            fps=read.fps,
        )
        record = trained.model.trained_with | ({"labels": labels} if labels else {})
        names, preparation = read.columns.names, read.columns.preparation
        self._adopt(
            replace(trained.model, columns=names, preparation=preparation, trained_with=record)
        )
        self.findings_ = trained.findings
        for sentence in trained.findings.warnings:
            warnings.warn(sentence, stacklevel=2)
        decoding = [
            partial(decode_recording, s, self.model_.structure, config) for s in trained.scores
        ]
        with one_thread():
            decoded = side_by_side(decoding, config.run.workers)
            self.labels_ = list(map(self._by_row, decoded, read.frame_of_row))
        return self

    def fit_predict(self, recordings: Recordings, y: Any = None) -> Labels | list[Labels]:
        labels = self.fit(recordings, y).labels_
        return labels[0] if _is_one_recording(recordings) else labels

    def predict(self, recordings: Recordings) -> Labels | list[Labels]:
        """The step of every frame, or its label after a fit with `y`.

        An array for one recording, a list of arrays for a list.
        """
        one, config = _is_one_recording(recordings), self.config
        steps = [
            self._by_row(self._segment(read.features[0], config), read.frame_of_row[0])
            for read in self._read([recordings] if one else recordings, config)
        ]
        return steps[0] if one else steps

    def _by_row(self, decoded: Decoded, frame_of_row: Ints | None) -> Labels:
        """For each row that was given; reading may have sorted, filled or resampled them."""
        background = "background" if self.classes_.dtype.kind == "U" else NONE
        labels = np.append(self.classes_, background)[decoded.steps.to_frames()]
        return labels if frame_of_row is None else labels[frame_of_row]

    def segment(self, recording: ArrayLike) -> Decoded:
        """One recording's segments, with their confidence and the finest codes."""
        return next(self.segment_each([recording]))

    def segment_each(self, recordings: Iterable[ArrayLike]) -> Iterator[Decoded]:
        config = self.config  # which takes as long to put together as a short recording to decode
        return (self._segment(read.features[0], config) for read in self._read(recordings, config))

    def segment_features(self, features: Iterable[Floats]) -> Iterator[Decoded]:
        """As `segment_each`, for arrays of (frames, features) that the reader has prepared."""
        config = self.config
        return (self._segment(each, config) for each in features)

    def _read(self, recordings: Any, config: Config) -> Iterator[InMemory]:
        """One recording at a time, read as those of the training were."""
        model = self._fitted()
        expected = Columns(model.width, model.columns, model.preparation)
        for index, recording in enumerate(recordings):
            yield read_in_memory([recording], config.data, expected, first=index)

    def _segment(self, features: Floats, config: Config) -> Decoded:
        model = self._fitted()
        if self._scorer is None:
            self._scorer = load_method(model.method).scorer(model.weights, "cpu")
        with one_thread():
            return decode_recording(self._scorer(features), model.structure, config)

    def save(self, folder: str | Path) -> None:
        model, config = self._fitted(), self.config
        params = model.params | stored_decoding(config) | config.flat(*RECIPE_KEYS)
        replace(model, params=params).save(Path(folder))

    @classmethod
    def load(cls, folder: str | Path, method: str | None = None) -> Self:
        """A model that `save`, `hvq run` or the pipeline wrote.

        A file must not be able to run code, so a user's own `method` has to be named again.
        """
        model = Model.load(Path(folder))
        if method is not None and method_name(method) != model.method:
            raise UserError(f"{folder} was trained by {model.method}, not by {method}")
        if method is None and model.method not in METHODS:
            raise UserError(
                f"{folder} needs the code of {model.method}; if you trust it, name it with "
                f"--set train.method={model.method}, or in Python with Segmenter.load's `method`"
            )
        segmenter = cls(model.structure.steps, method=model.method, params=model.params)
        segmenter._adopt(model)
        return segmenter

    def _adopt(self, model: Model) -> None:
        self.model_, self.n_steps_ = model, model.structure.steps
        self.classes_ = classes_of(model.trained_with.get("labels", []), self.n_steps_)
        self._scorer = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_scorer": None}  # a closure, which is made again when needed

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags  # slow to import, so no base class

        return Tags(estimator_type="clusterer", target_tags=TargetTags(required=False))

    def _fitted(self) -> Model:
        if not hasattr(self, "model_"):
            raise UserError("this Segmenter has no model yet; call fit or load first")
        return self.model_
