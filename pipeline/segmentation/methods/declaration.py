"""How a method describes itself. Reading a description loads no numeric library."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any

from pipeline.support.parameters import Parameters

if TYPE_CHECKING:
    from pipeline.segmentation.methods.method import Fit, Scorer

Values = dict[str, Any]  # parameters by their dotted names


@dataclass(frozen=True)
class Method:
    fit: Callable[..., "Fit"]  # (recordings, Settings, EpochHook)
    scorer: Callable[..., "Scorer"]  # (weights, device)
    decoder: str = "argmax"  # unless `decode.method` names another
    options: type[Parameters] = Parameters  # its own parameters; `fit` gets `settings.options`
    # The shared parameters that it obeys, each with the value that stands in for null.
    uses: Mapping[str, Any] = field(default_factory=dict)
    seeded: bool = True  # whether `seed` acts
    # For parameters that depend on others: fills in nulls, and drops those that then do nothing.
    settle: Callable[[Values], Values] = dict
    faster_on_gpu: bool = False  # whether `train.device=auto` takes a GPU where there is one

    def device_choice(self, values: Values) -> str:
        """What `train.device` means for this method, given the parameters that act on it."""
        choice = str(values.get("train.device", "cpu"))
        return "cpu" if choice == "auto" and not self.faster_on_gpu else choice


class OnDemand:
    """A function whose module is imported only when needed, since torch takes seconds to load."""

    def __init__(self, module: str, name: str) -> None:
        self.module, self.name = module, name

    def load(self) -> Callable[..., Any]:
        return getattr(import_module(self.module), self.name)

    def __call__(self, *arguments: Any) -> Any:
        return self.load()(*arguments)
