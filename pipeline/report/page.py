"""Render a self-contained HTML page: its data, its scripts and d3 are all inside."""

from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader


def render(template: str, content: dict[str, Any]) -> str:
    environment = Environment(loader=PackageLoader("pipeline.report"), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    vendor = files("pipeline.report") / "templates" / "vendor"  # Jinja must not parse these
    d3, licence = ((vendor / name).read_text("utf-8") for name in ("d3.min.js", "d3.LICENSE"))
    return environment.get_template(template).render(content=content, d3=d3, d3_licence=licence)
