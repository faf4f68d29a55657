"""Render a self-contained HTML page: its data, its scripts and their libraries are all inside."""

from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader
from markupsafe import Markup


def _library(name: str) -> Markup:
    """A script element with a vendored library and its licence, which Jinja must not parse."""
    vendor = files("pipeline.report") / "templates" / "vendor"
    licence = (vendor / f"{name}.LICENSE").read_text(encoding="utf-8")
    code = (vendor / f"{name}.min.js").read_text(encoding="utf-8")
    return Markup(f"<script>/* {licence} */\n{code}</script>")


def render(template: str, content: dict[str, Any]) -> str:
    environment = Environment(loader=PackageLoader("pipeline.report"), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template(template).render(content=content, library=_library)
