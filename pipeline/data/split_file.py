"""The names that `data.test` gives, itself or in a split file."""

from pathlib import Path

from pipeline.data.config import Data
from pipeline.support.errors import UserError, reading
from pipeline.support.files import read_text

SPLIT_SUFFIXES = (".bundle", ".txt", ".csv", ".split", ".list")


def names_to_test(data: Data) -> list[str]:
    given = data.test
    if not isinstance(given, str):
        return given or []
    places = Path(given).expanduser(), Path(data.root or ".").expanduser() / given
    file = next((place for place in places if place.is_file()), None)
    if file is None and Path(given).suffix.lower() not in SPLIT_SUFFIXES:
        return [name.strip() for name in given.split(",")]
    with reading(file or places[0], "give data.test a file with a recording's name on each line"):
        lines = (line.strip(' \t,;"') for line in read_text(file or places[0]).splitlines())
        names = [line for line in lines if line and not line.startswith("#")]
        if not names:
            raise UserError("names no recording; write one on each line")
    return names
