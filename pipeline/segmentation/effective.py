"""Which parameters act in a run, and with which values. Logs and the model cache take these."""

from collections.abc import Mapping
from typing import Any

from pipeline.config import Config
from pipeline.segmentation.decoding.config import DECODERS
from pipeline.segmentation.methods.declaration import Values
from pipeline.segmentation.methods.registry import SECTIONS, load_method
from pipeline.support.console import note
from pipeline.support.errors import UserError
from pipeline.support.parameters import Parameters

# The keys and sections that can act on training, and on decoding.
TRAINING = (
    *("seed", "data.steps", "data.step_duration", "vq", "train"),
    *(*SECTIONS.values(), "decode.order"),
)
DECODING = ("decode", *sorted({key for keys in DECODERS.values() for key in keys}))
# These shape the chain of steps that is stored with any method's model.
EVERY_METHOD = ("train.method", "data.steps", "train.pooling", "decode.order")


def _filled(config: Config, uses: Mapping[str, Any]) -> Values:
    given = config.flat()
    if unknown := uses.keys() - given.keys():
        raise UserError(f"{config.train.method} uses {min(unknown)}, which is no parameter")
    return {key: default if given[key] is None else given[key] for key, default in uses.items()}


def _options(config: Config) -> tuple[str, Parameters]:
    """The prefix of the method's own parameters, and these as they were given."""
    kind = load_method(config.train.method).options
    if kind in SECTIONS:
        return f"{SECTIONS[kind]}.", getattr(config, SECTIONS[kind])
    try:
        given = config.train.options if kind is not Parameters else None
        return "train.options.", kind().updated(given or {})
    except UserError as error:
        raise UserError(f"train.options of {config.train.method}: {error}") from None


def training_parameters(config: Config) -> Values:
    method, (prefix, options) = load_method(config.train.method), _options(config)
    if config.train.examples and "train.examples" not in method.uses:
        raise UserError(
            f"train.examples: the method {config.train.method} cannot learn from labels; "
            "use hvq, or give no examples"
        )
    values = config.flat(*EVERY_METHOD) | _filled(config, method.uses) | options.flat(prefix=prefix)
    values = method.settle(values | (config.flat("seed") if method.seeded else {}))
    if "train.epochs" in values:
        values["train.curves"] = config.train.curves
    if config.train.examples:
        values["train.unmarked"] = config.train.unmarked
    return values


def method_options(config: Config) -> Parameters:
    """The method's own parameters, with their nulls filled in."""
    prefix, options = _options(config)
    values = training_parameters(config).items()
    return options.updated({k.removeprefix(prefix): v for k, v in values if k.startswith(prefix)})


def decoding_parameters(config: Config) -> Values:
    shared = {"decode.method": config.decoder, "decode.background": config.decode.background}
    return shared | _filled(config, DECODERS[config.decoder])


def _overridden(config: Config) -> dict[str, str]:
    """Keys that do nothing whatever the method is, and why."""
    reasons = {}
    if not config.data.window:
        reasons["data.hop"] = "without data.window"
    if config.data.root:
        reasons["data.name"] = "beside data.root"
    else:
        reasons |= dict.fromkeys(config.flat("extract"), "without a folder of videos")
    if not config.train.examples:
        reasons["train.unmarked"] = "without train.examples"
    if isinstance(config.run.seeds, list):
        reasons["seed"] = "beside a list of run.seeds"
    return reasons


def effective_parameters(config: Config, *keys: str, stage: str | None = None) -> Values:
    """The parameters that act, with the values that they really take.

    All of them, or those among some keys and sections that act in one stage.
    """
    optional = config.flat(*TRAINING, *DECODING)
    values = {key: value for key, value in config.flat().items() if key not in optional}
    if stage in (None, "train", "report"):
        values |= training_parameters(config)
        if config.vq.steps:  # a method without codebooks still takes its number of steps from it
            values.setdefault("vq.codebooks", [config.vq.steps])
        if ":" in config.train.method:
            values |= config.flat("train.code")
    if stage in (None, "decode", "report"):
        values |= decoding_parameters(config)
    overridden = _overridden(config)
    return {
        key: value
        for key, value in values.items()
        if key not in overridden and (not keys or key in keys or key.split(".")[0] in keys)
    }


def idle_parameters(config: Config, *keys: str) -> list[str]:
    """A sentence for each parameter, among these or all, that was changed and has no effect."""
    acting = {".".join(key.split(".")[:2]) for key in effective_parameters(config)}
    acting.add("train.device")  # it also says where features are extracted from videos
    defaults, reasons = Config().flat(), _overridden(config)
    pair = f"on the method {config.train.method} with the decoder {config.decoder}"
    return [
        f"{key} has no effect {reasons.get(key, pair)}."
        for key, value in config.flat(*keys).items()
        if value != defaults[key] and key not in acting
    ]


def note_idle_parameters(config: Config, *keys: str) -> None:
    for sentence in idle_parameters(config, *keys):
        note(sentence)


def stored_decoding(config: Config) -> Values:
    """What a model keeps in order to decode new recordings as its run did."""
    return config.flat(*DECODING) | {"decode.method": config.decoder}
