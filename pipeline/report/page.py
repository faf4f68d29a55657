"""Render a self-contained HTML page: its data, its scripts and plotly are all inside."""

from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader


def render(template: str, content: dict[str, Any]) -> str:
    environment = Environment(loader=PackageLoader("pipeline.report"), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    plotly = (files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8")
    return environment.get_template(template).render(content=content, plotly=plotly)
