"""Keep what the trainings of a sweep would each compute alike from the same recordings."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar, get_type_hints
from zipfile import BadZipFile

import numpy as np
import yaml
from filelock import FileLock

from pipeline.support.files import digest, whole

Result = TypeVar("Result")

DAMAGED = OSError, EOFError, BadZipFile, KeyError, ValueError  # or absent


def _leaves(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    """Python's own values become text, so that each comes back in the very type that it had."""
    if is_dataclass(value):
        for field in fields(value):
            yield from _leaves(getattr(value, field.name), f"{name}.{field.name}")
    else:
        yield name, value if isinstance(value, np.ndarray | np.generic) else yaml.safe_dump(value)


def _built(kind: Any, name: str, leaves: Mapping[str, Any]) -> Any:
    if isinstance(kind, type) and is_dataclass(kind):
        kinds = get_type_hints(kind)
        return kind(*(_built(kinds[f.name], f"{name}.{f.name}", leaves) for f in fields(kind)))
    leaf = leaves[name][()]
    return yaml.safe_load(str(leaf)) if isinstance(leaf, str) else leaf


@dataclass(frozen=True)
class Reuse:
    """Calls a function of the recordings, unless an earlier training has left its result."""

    folder: Path | None = None  # for these recordings and this code alone; None keeps nothing

    def __call__(
        self, function: Callable[..., Result], recordings: Any, *arguments: Any, **idle: Any
    ) -> Result:
        """The `idle` arguments cannot change the result, which is a dataclass or plain values.

        It is stored without pickle, since caches get passed on with their output folder.
        """
        if self.folder is None:
            return function(recordings, *arguments, **idle)
        path = self.folder / f"{function.__name__}-{digest(repr(arguments))}.npz"
        with FileLock(path.with_suffix(".lock")):
            with suppress(*DAMAGED), path.open("rb") as file, np.load(file) as leaves:
                return _built(get_type_hints(function)["return"], "result", leaves)
            result = function(recordings, *arguments, **idle)
            with whole(path, locked=True) as partial, partial.open("wb") as target:
                np.savez(target, **dict(_leaves(result, "result")))
        return result
