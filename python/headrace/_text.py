"""Transformers, optimizers and schedules are made from their text, by the registries in C++.

So their options are read and checked in one place, and their classes here only declare them.
"""

import dataclasses
import math
import numbers
import re
from collections.abc import Callable, Iterable, Mapping, Sized
from typing import Any, TypeVar

from headrace._dtypes import dtype_name
from headrace._errors import UsageError

Made = TypeVar("Made")

# Around the problem: its column in the text, and the text with a mark under that column.
_PLACED = re.compile(r"\w+, column \d+: (.*)\n  [^\n]*\n +\^", re.DOTALL)


def fields_of(instance: Any) -> dict[str, object]:
    return {field.name: getattr(instance, field.name) for field in dataclasses.fields(instance)}


def build(
    parse: Callable[[str], Made],
    name: str,
    options: Mapping[str, Any],
    positional: Iterable[object] = (),
) -> Made:
    """Has `parse` read a call to `name`. Options that are None or empty are left out."""
    arguments = [_value_text(value, name) for value in positional]
    for option, value in options.items():
        if value is None:
            continue
        plain = dtype_name(value) if option.endswith("dtype") else value
        text = _value_text(plain, f"{name}: {option}")
        if text != "[]":
            arguments.append(f"{option}={text}")
    try:
        return parse(f"{name}({', '.join(arguments)})")
    except UsageError as error:
        placed = _PLACED.fullmatch(str(error))
        raise UsageError(placed[1] if placed else str(error)) from None


def _value_text(value: Any, place: str) -> str:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str):
        return '"' + re.sub(r'(["\\])', r"\\\1", value) + '"'
    if isinstance(value, numbers.Real):
        if not math.isfinite(value):
            raise UsageError(f"{place} must be a finite number, got {value}")
        return repr(float(value))
    if isinstance(value, Sized) and isinstance(value, Iterable) and not isinstance(value, Mapping):
        return f"[{', '.join(_value_text(item, place) for item in value)}]"
    raise TypeError(f"{place} cannot be of type {type(value).__name__}")


class Written:
    """A value whose text says all about it. `str` gives that, in the form that C++ prints."""

    _text: str

    def _keep(self, text: str) -> None:
        # Not by assignment, which a frozen data class refuses.
        vars(self)["_text"] = text

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self}>"


AnyWritten = TypeVar("AnyWritten", bound=Written)


def written(kind: type[AnyWritten], text: str) -> AnyWritten:
    value = object.__new__(kind)
    value._keep(text)
    return value
