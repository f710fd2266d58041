"""The exceptions. What your own functions raise reaches you as it is, with a note of the place."""

from dataclasses import dataclass
from typing import Literal

OnError = Literal["fail", "skip", "substitute"]


class Error(Exception):
    """The base of every exception that Headrace raises."""


class UsageError(Error, ValueError):
    """The call is wrong: a bad argument, or parts that do not fit together."""


class DataError(Error):
    """The data was read but cannot be used; the message names the file or example and the cause."""


class IoError(Error, OSError):
    """The system refused a read or a write; the message names the file and the cause."""


class Cancelled(Error):
    """A call gave up waiting, because its queue was closed."""


def add_note(error: BaseException, note: str) -> None:
    """For the extension: makes a traceback of `error` show `note`."""
    if hasattr(error, "add_note"):
        error.add_note(note)
        return
    # Python 3.10 prints no notes, but it prints an exception's context.
    vars(error).setdefault("__notes__", []).append(note)
    if error.__context__ is None:
        error.__context__ = Error(note)


@dataclass(frozen=True, kw_only=True)
class BadExample:
    """An example that is missing, unreadable or damaged, and the cause."""

    key: str
    error: str
