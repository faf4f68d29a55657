"""Turn the header rows of a table into a name and a unit for each column."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from pipeline.data.text_layout import NUMBER

UNIT = re.compile(
    r"[(\[].*[)\]]|-|[%°].?|.{1,4}/.{1,5}|[mµμunkc]?(s|sec|m|v|a|g|n|nm|pa|hz|w|t)|"
    r"(milli|micro|nano)?seconds?|min|h|deg[cf]?|rad|px|bpm|rpm|bar|volts?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Heading:
    name: str
    unit: str
    whole: str  # all its cells


@lru_cache(maxsize=2**16)
def words(name: str) -> str:
    """`SampleTimeFine (µs)` gives `sample time fine`."""
    bare = re.sub(r"\s*[(\[].*", "", name) or name
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", bare))).casefold()


def point_name(part: str, coordinate: str, animal: str = "") -> str:
    return f"{animal}/{part}.{coordinate}" if animal else f"{part}.{coordinate}"


def _are_units(row: list[str]) -> bool:
    filled = [cell for cell in row if cell]
    return 2 * sum(UNIT.fullmatch(cell) is not None for cell in filled) > len(filled)


def _spread(row: list[str]) -> list[str]:
    """A cell that spans several columns is written above the first of them."""
    spread: list[str] = []
    for cell in row:
        spread.append(cell or (spread[-1] if spread else ""))
    return spread


def _pose_names(rows: list[list[str]]) -> list[str] | None:
    """DeepLabCut's names, without the scorer, which differs from one network to the next."""
    coordinates = {cell.lower() for cell in rows[-1][1:]}
    usual = "likelihood" in coordinates and coordinates <= {"x", "y", "z", "likelihood", ""}
    if len(rows) < 2 or not {"x", "y"} <= coordinates:
        return None
    if not usual and rows[-1][0].lower() != "coords":
        return None
    several = len(rows) > 3 or (len(rows) == 3 and rows[0][0].lower() == "individuals")
    animals = _spread(rows[-3]) if several else [""] * len(rows[0])
    return [
        "frame" if coordinate.lower() in ("coords", "") else point_name(part, coordinate, animal)
        for part, coordinate, animal in zip(_spread(rows[-2]), rows[-1], animals, strict=True)
    ]


def _names(rows: list[list[str]]) -> list[str]:
    """The lowest filled cell, with the cells above it where that alone tells no column apart."""
    lowest = [next(filter(None, reversed(cells)), "") for cells in zip(*rows, strict=True)]
    uses = Counter(lowest)
    paths = zip(*map(_spread, rows[:-1]), rows[-1], strict=True)
    return [
        ".".join(filter(None, path)) if name and uses[name] > 1 else name
        for name, path in zip(lowest, paths, strict=True)
    ]


def read_headings(header: list[list[str]], width: int) -> list[Heading] | None:
    """None where the columns have no names, or only numbers, which may as well count frames."""
    if not header:
        return None
    rows, units = header, [""] * width
    if not (names := _pose_names(rows)):
        if len(rows) > 1 and _are_units(rows[-1]):
            rows, units = rows[:-1], [cell.strip("()[]") for cell in rows[-1]]
        names = _names(rows)
    numbered = all(not name or NUMBER.fullmatch(name) for name in names[1:] or names)
    if numbered and not re.search(r"time|frame", names[0], re.IGNORECASE):
        return None
    headings, uses = [], Counter[str]()
    for name, unit, cells in zip(names, units, zip(*header, strict=True), strict=True):
        stated = re.search(r"[(\[]([^()\[\]]+)[)\]]$", name)
        uses[name] += 1
        own = name if uses[name] == 1 else f"{name} #{uses[name]}"
        headings.append(Heading(own, stated[1] if stated else unit, "/".join(filter(None, cells))))
    return headings
