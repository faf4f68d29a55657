"""The mechanism behind every parameter file: typed sections, dotted names, one-line errors."""

import difflib
import json
import math
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

from pipeline.support.errors import UserError, reading
from pipeline.support.files import check_size, read_text
from pipeline.support.yaml_text import load_yaml

Parser = Callable[[Any], Any]

# A parameter file cannot leave a path empty where DVC lists it as a dependency.
NO_PATH = ".none"
MAX_FILE_BYTES = 2**20


def number(low: float, high: float, whole: bool = False) -> Parser:
    def parse(value: Any) -> float:
        try:
            parsed = float(str(value))  # YAML reads 1e-05 as a string
        except ValueError:
            parsed = math.nan
        if not low <= parsed <= high or (whole and not parsed.is_integer()):
            kind = "a whole number" if whole else "a number"
            raise UserError(f"use {kind} from {low:,} to {high:,}")
        return int(parsed) if whole else parsed

    return parse


def integer(low: int, high: int = 2**31 - 1) -> Parser:
    return number(low, high, whole=True)


def choice(*options: str) -> Parser:
    def parse(value: Any) -> str:
        if str(value).lower() not in options:
            raise UserError(f"use one of {', '.join(options)}")
        return str(value).lower()

    return parse


def matching(pattern: str, cure: str) -> Parser:
    def parse(value: Any) -> str:
        if not re.fullmatch(pattern, str(value)):
            raise UserError(cure)
        return str(value)

    return parse


def optional(parse: Parser) -> Parser:
    return lambda value: None if value is None or value == "" else parse(value)


def flag(value: Any) -> bool:
    return bool(choice("true", "false")(value) == "true")


def path(value: Any) -> str | None:
    return None if value in (None, "", NO_PATH) else os.path.expanduser(str(value))  # noqa: PTH111


def parameter(default: Any, parse: Parser) -> Any:
    return field(default_factory=lambda: parse(default), metadata={"parse": parse})


def _quoted(match: re.Match[str]) -> str:
    return match[1] + json.dumps(match[2])


def parse_settings(settings: Iterable[str]) -> dict[str, Any]:
    """`key=value` pairs from a command line, with values written as in YAML."""
    values = {}
    for setting in settings:
        key, equals, text = setting.partition("=")
        if not equals:
            raise UserError(f"--set {setting}: write it as key=value")
        with reading(f"--set {setting}", "write the value as in YAML"):
            # YAML wants a space after the colons of a map; DVC's -S does not.
            spaced = text.replace(":", ": ") if text.startswith("{") else text
            # A pattern such as *_x would be an alias to YAML.
            pattern = r"([\[,] *)(\*[^,\]]*)" if text.startswith("[") else r"^()(\*.*)"
            values[key.strip()] = load_yaml(re.sub(pattern, _quoted, spaced))
    return values


@dataclass(frozen=True)
class Parameters:
    """A section of parameters, whose fields are `parameter`s or further sections."""

    @classmethod
    def load(cls, file: Path | None = None, settings: Iterable[str] | None = None) -> Self:
        """The defaults, then a parameter file, then `key=value` settings."""
        loaded = cls()
        if file is not None:
            with reading(file, "give a YAML file laid out like params.yaml"):
                check_size(file, MAX_FILE_BYTES, "give only the parameters")
                loaded = loaded.updated(load_yaml(read_text(file)) or {})
        return loaded.updated(parse_settings(settings or []))

    def flat(self, *keys: str, prefix: str = "") -> dict[str, Any]:
        """Values under their dotted names: all of them, or those of the given keys and sections."""
        values: dict[str, Any] = {}
        for name, value in vars(self).items():
            if isinstance(value, Parameters):
                values |= value.flat(prefix=f"{name}.")
            else:
                values[name] = value
        wanted = (k for k in values if not keys or k in keys or k.split(".")[0] in keys)
        return {prefix + key: values[key] for key in wanted}

    def updated(self, values: Mapping[str, Any], prefix: str = "") -> Self:
        """A copy with these values, given nested or under dotted names."""
        result = self
        for name, value in values.items():
            key, known = f"{prefix}{name}", result.flat()
            if key not in known and isinstance(value, Mapping):
                result = result.updated(value, f"{key}.")
                continue
            parent = next((k for k in known if key.startswith(f"{k}.")), None)
            if parent:  # one entry of a parameter that is a map
                entries = known[parent] if isinstance(known[parent], dict) else {}
                key, value = parent, entries | {key.removeprefix(f"{parent}."): value}
            if key not in known:
                guess = difflib.get_close_matches(key, known, n=1)
                cure = f"did you mean {guess[0]}?" if guess else f"use one of {', '.join(known)}"
                raise UserError(f"unknown parameter {key}; {cure}")
            try:
                result = result._replaced(key, value)
            except UserError as error:
                raise UserError(f"{key}={value}: {error}") from None
        return result

    def adjusted(
        self, values: Mapping[str, Any], free: Sequence[str], why: str = "is fixed by training"
    ) -> Self:
        """As `updated`, for a command on which only the `free` keys and sections act."""
        result = self.updated(values)
        before, allowed = self.flat(), self.flat(*free)
        for key, value in result.flat().items():
            if value != before[key] and key not in allowed:
                raise UserError(f"{key} {why}; set only {', '.join(free)} here")
        return result

    def _replaced(self, key: str, value: Any) -> Self:
        name, _, rest = key.partition(".")
        if rest:
            return replace(self, **{name: getattr(self, name)._replaced(rest, value)})
        parse = next(f.metadata["parse"] for f in fields(self) if f.name == name)
        return replace(self, **{name: parse(value)})
