"""The one kind of error that users are meant to see."""

import errno
from collections.abc import Iterator, Sequence
from contextlib import contextmanager


class UserError(ValueError):
    """Bad input. The message is one line that names the key or file, and the cure."""


def some(names: Sequence[str], most: int = 3) -> str:
    """The first few names, for a message."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def first_line(error: BaseException) -> str:
    return next(iter(str(error).strip().splitlines()), type(error).__name__)


@contextmanager
def reading(path: object, cure: str) -> Iterator[None]:
    """Name the file in whatever goes wrong while it is parsed.

    Parsers raise almost anything on damaged input, so nothing narrower than `Exception` will do.
    """
    try:
        yield
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    except Exception as error:
        if isinstance(error, FileNotFoundError) and error.filename == str(path):
            raise UserError(f"{path} does not exist; {cure}") from error
        raise UserError(f"{path}: cannot be read ({first_line(error)}); {cure}") from error


@contextmanager
def writing(path: object) -> Iterator[None]:
    """Name the place in an error of the system's that names none, as a full disk's does not."""
    try:
        yield
    except OSError as error:
        if error.filename:
            raise
        cause = error.strerror or first_line(error)
        raise OSError(error.errno or errno.EIO, cause, str(path)) from error
