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


@dataclass(frozen=True, kw_only=True)
class BadExample:
    """An example that is missing, unreadable or damaged, and the cause."""

    key: str
    error: str
