"""The Python interface, in scikit-learn's manner."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from pipeline.config import Config
from pipeline.data.features.reader import as_table, clean
from pipeline.data.features.table import in_column_order
from pipeline.nn.devices import find_devices
from pipeline.segmentation.decoding.decoders import Decoded, decode_recording
from pipeline.segmentation.effective import idle_parameters, stored_decoding
from pipeline.segmentation.methods.method import Scorer
from pipeline.segmentation.methods.registry import METHODS, load_method, method_name
from pipeline.segmentation.model import Model
from pipeline.segmentation.scores import FrameScores
from pipeline.segmentation.training import requested_steps, train_activity
from pipeline.segments import Floats, Ints
from pipeline.support.errors import UserError, reading
from pipeline.support.threads import one_thread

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


def _column_names(recording: Any) -> list[str] | None:
    return [str(name) for name in recording.columns] if hasattr(recording, "columns") else None


class Segmenter:
    """Finds the steps of one activity in recordings, each an array of frames × features.

    An argument left at None keeps the default of params.yaml, and `params` takes any other key
    of that file, such as `{"fifa.sharpness": 33}`.
    """

    model_: Model
    labels_: list[Ints]  # the step of every frame of the training recordings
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

    def fit(self, recordings: Recordings, y: None = None) -> Self:
        config = self.config
        for sentence in idle_parameters(config):
            warnings.warn(sentence, stacklevel=2)
        given: list[Any] = [recordings] if _is_one_recording(recordings) else list(recordings)  # type: ignore[arg-type]
        if not given:
            raise UserError("there are no recordings; give a list of frames × features arrays")
        columns = _column_names(given[0])
        sequences: list[Floats] = []
        for index, recording in enumerate(given):
            with reading(f"recording {index}", "give an array of frames × features"):
                sequences.append(
                    _features(recording, config, columns, sequences[0].shape[1] if index else None)
                )
        steps = requested_steps(config, "this activity", None)
        device = find_devices(config.train.device)[0]
        trained = train_activity(sequences, config, steps, config.seed, device, config.run.workers)
        self._adopt(replace(trained.model, columns=columns))
        self.labels_ = [self._decode(scores, config).steps.to_frames() for scores in trained.scores]
        return self

    def fit_predict(self, recordings: Recordings, y: None = None) -> Ints | list[Ints]:
        labels = self.fit(recordings).labels_
        return labels[0] if _is_one_recording(recordings) else labels

    def predict(self, recordings: Recordings) -> Ints | list[Ints]:
        """The step of every frame: an array for one recording, a list of arrays for a list."""
        if _is_one_recording(recordings):
            return self.segment(recordings).steps.to_frames()  # type: ignore[arg-type]
        return [decoded.steps.to_frames() for decoded in self.segment_each(recordings)]  # type: ignore[arg-type]

    def segment(self, recording: ArrayLike) -> Decoded:
        """One recording's segments, with their confidence and the finest codes."""
        return self._segment(recording, self.config)

    def segment_each(self, recordings: Iterable[ArrayLike]) -> Iterator[Decoded]:
        config = self.config  # which takes as long to put together as a short recording to decode
        for index, recording in enumerate(recordings):
            with reading(f"recording {index}", "give an array of frames × features"):
                decoded = self._segment(recording, config)
            yield decoded

    def _segment(self, recording: ArrayLike, config: Config) -> Decoded:
        model = self._fitted()
        features = _features(recording, config, model.columns, model.width)
        if self._scorer is None:
            self._scorer = load_method(model.method).scorer(model.weights, "cpu")
        with one_thread():
            return self._decode(self._scorer(features), config)

    def save(self, folder: str | Path) -> None:
        model, config = self._fitted(), self.config
        params = model.params | stored_decoding(config) | config.flat("data.window", "data.hop")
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
        self._scorer = None

    def _fitted(self) -> Model:
        if not hasattr(self, "model_"):
            raise UserError("this Segmenter has no model yet; call fit or load first")
        return self.model_

    def _decode(self, scores: FrameScores, config: Config) -> Decoded:
        return decode_recording(scores, self.model_.structure, config)


def _features(
    recording: Any, config: Config, columns: list[str] | None, width: int | None
) -> Floats:
    frames = in_column_order(
        as_table(np.asarray(recording)).values, _column_names(recording), columns
    )
    features, _ = clean(frames, config.data)
    if width is not None and features.shape[1] != width:
        expected = width * frames.shape[1] // features.shape[1]  # before any windowing
        raise UserError(
            f"has {frames.shape[1]} features a frame where {expected} are expected; "
            "give the same features as in training, a row per frame"
        )
    return features
