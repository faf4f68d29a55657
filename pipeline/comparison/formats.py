"""Write comparison tables as text, CSV, Markdown or LaTeX."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from pipeline.comparison.intervals import LEVEL
from pipeline.comparison.table import Cell, ScoreTable
from pipeline.support.files import csv_text

CSV_PARTS = ("", " spread", " seeds", " difference", " low", " high")
LATEX = {
    **{special: "\\" + special for special in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after a row's \\ it would start an option
    "]": "{]}",
    "±": r"$\pm$",
}


@dataclass(frozen=True)
class PrintedTable:
    title: str
    lines: list[list[str]]  # the first is the header


def _score(cell: Cell) -> str:
    return f"{cell.mean:.1f}" + ("" if cell.spread is None else f" ± {cell.spread:.1f}")


def _difference(cell: Cell) -> str:
    if (middle := cell.difference) is None:
        return ""
    if cell.margin is None:
        return f"{middle:+.1f}"
    return f"{middle:+.1f} [{middle - cell.margin:+.1f}, {middle + cell.margin:+.1f}]"


def _blocks(table: ScoreTable) -> Iterator[PrintedTable]:
    def lines(titles: Sequence[str], written: Callable[[Cell], str]) -> list[list[str]]:
        cells = {t: {c: written(cell) for c, cell in table.rows[t].items()} for t in titles}
        rows = ([t, *(own.get(c, "") for c in table.columns)] for t, own in cells.items())
        return [["method", *table.columns], *rows]

    first, *others = table.rows
    seeds = sorted({cell.seeds for row in table.rows.values() for cell in row.values()})
    counted = f"{seeds[0]} to {seeds[-1]}" if len(seeds) > 1 else seeds[0]
    how = f"mean ± standard deviation over {counted} seeds" if seeds[-1] > 1 else "one seed"
    lower = ", lower is better" if table.score == "jsd" else ""
    yield PrintedTable(f"{table.score} in percent{lower}; {how}", lines([first, *others], _score))
    if others:
        title = f"{table.score} minus that of {first}, with a paired {LEVEL:.0%} interval"
        yield PrintedTable(title, lines(others, _difference))


def _aligned(lines: list[list[str]]) -> list[list[str]]:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return [[own[0].ljust(widths[0]), *map(str.rjust, own[1:], widths[1:])] for own in lines]


def _text(block: PrintedTable) -> str:
    return "\n".join([block.title, *("  ".join(own).rstrip() for own in _aligned(block.lines))])


def _in_markdown(text: str) -> str:
    return re.sub(r"[\\`*<>|&~$]|(?<![^\W_])_|_(?![^\W_])|(?<=\])\(", r"\\\g<0>", text)


def _markdown(block: PrintedTable) -> str:
    header, *rows = ([_in_markdown(cell) for cell in own] for own in block.lines)
    lines = [header, ["---", *["---:"] * (len(header) - 1)], *rows]
    return "\n".join([_in_markdown(block.title), "", *(f"| {' | '.join(own)} |" for own in lines)])


def _in_latex(text: str) -> str:
    return re.sub(r"(?<!\w)-(?=\d)", "$-$", text.translate(str.maketrans(LATEX)))


def _latex(block: PrintedTable, notes: str) -> str:
    header, *rows = (" & ".join(map(_in_latex, own)) + r" \\" for own in block.lines)
    return "\n".join(
        [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{_in_latex(f'{block.title}. {notes}')}}}",
            rf"\begin{{tabular}}{{l{'r' * (len(block.lines[0]) - 1)}}}",
            *(r"\hline", header, r"\hline", *rows, r"\hline"),
            r"\end{tabular}",
            r"\end{table}",
        ]
    )


def _numbers(cell: Cell | None) -> list[float | None]:
    if cell is None:
        return [None] * len(CSV_PARTS)
    middle, margin = cell.difference, cell.margin
    ends = [None] * 2 if middle is None or margin is None else [middle - margin, middle + margin]
    return [
        value and round(value, 4) for value in (cell.mean, cell.spread, cell.seeds, middle, *ends)
    ]


def _csv(tables: Sequence[ScoreTable]) -> str:
    columns = tables[0].columns
    header = ["method", "score", *(c + part for c in columns for part in CSV_PARTS), "protocol"]
    notes = {table.score: " ".join([table.protocol, *table.caveats]) for table in tables}
    rows = (
        [title, t.score, *(n for c in columns for n in _numbers(own.get(c))), notes[t.score]]
        for t in tables
        for title, own in t.rows.items()
    )
    return csv_text(header, rows)


def render(tables: Sequence[ScoreTable], form: str) -> str:
    """Every form names the protocol, so that no table travels without it."""
    if form == "csv":
        return _csv(tables)
    blocks = [block for table in tables for block in _blocks(table)]
    notes = [tables[0].protocol, *dict.fromkeys(text for t in tables for text in t.caveats)]
    parts = {
        "text": [*map(_text, blocks), "\n".join(notes)],
        "markdown": [*map(_markdown, blocks), *map(_in_markdown, notes)],
        "latex": [_latex(block, " ".join(notes)) for block in blocks],
    }
    return "\n\n".join(parts[form]) + "\n"
