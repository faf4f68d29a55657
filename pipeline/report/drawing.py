"""What all figures for papers share: their style, their legend and how they are saved."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.patches import Patch

from pipeline.support.errors import UserError
from pipeline.support.files import whole

FORMATS = ("svg", "png", "pdf")
# Dollar signs in a name are text, and an SVG keeps its text editable.
STYLE: Any = {"text.parse_math": False, "svg.fonttype": "none", "font.size": 8}
LEGEND_LETTERS, LEGEND_COLUMNS = 125, 6  # that fit across a figure


def add_legend(figure: Figure, colours: Sequence[str], names: Sequence[str]) -> None:
    fitting = LEGEND_LETTERS // (6 + max(map(len, names), default=0))
    figure.legend(
        [Patch(facecolor=colour) for colour in colours],
        names,
        loc="outside lower center",
        ncols=max(1, min(LEGEND_COLUMNS, fitting)),
        frameon=False,
    )


def save(figure: Figure, path: Path) -> None:
    form = path.suffix.lower().removeprefix(".")
    if form not in FORMATS:
        raise UserError(f"--out {path}: end the name with one of {', '.join(FORMATS)}")
    with whole(path) as partial:
        figure.savefig(partial, format=form, dpi=300)
