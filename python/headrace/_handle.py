"""What the classes that stand for an immutable C++ object have in common."""

import functools
import os
import weakref
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, TypeVar

Native = TypeVar("Native")
Value = TypeVar("Value")
AnyHandle = TypeVar("AnyHandle", bound="Handle[Any]")

PathLike = str | os.PathLike[str]
# One name, or several.
Names = str | Sequence[str]


class Handle(Generic[Native]):
    """C++ refers to Python functions only weakly, so that the garbage collector sees every cycle.

    `_kept` holds them instead, and passes from each object to those that are made of it.
    """

    _native: Native
    _kept: tuple[object, ...]

    def _adopt(self, native: Native, kept: Iterable[object] = ()) -> None:
        # Not by assignment, which a frozen data class refuses.
        vars(self).update(_native=native, _kept=tuple(kept))

    def __deepcopy__(self: AnyHandle, memo: object) -> AnyHandle:
        return self


def wrap(kind: type[AnyHandle], native: object, *made_of: Handle[Any]) -> AnyHandle:
    handle = object.__new__(kind)
    handle._adopt(native, kept_by(made_of))
    return handle


def kept_by(handles: Iterable[Handle[Any]]) -> list[object]:
    return [kept for handle in handles for kept in handle._kept]


def checked(kind: type[Value], value: object, name: str) -> Value:
    if not isinstance(value, kind):
        raise TypeError(f"{name}: expected a {kind.__name__}, got {type(value).__name__}")
    return value


def native_of(kind: type[Handle[Native]], value: object, name: str) -> Native:
    return checked(kind, value, name)._native


class Raised:
    """What C++ holds of an exception that one of those functions raised, until a loop is to get it.

    A traceback's frames may refer to the loader. So the function keeps the exception, where the
    garbage collector sees it, for as long as this lives.
    """

    def __init__(self, function: object, exception: BaseException) -> None:
        raised = vars(function).setdefault("raised", weakref.WeakKeyDictionary())
        raised[self] = exception
        self._raised = weakref.ref(raised)

    def __call__(self) -> BaseException | None:
        """The exception; `None` once the function is gone."""
        raised = self._raised()
        return None if raised is None else raised.get(self)


def callback(function: Callable[..., object] | None) -> Callable[..., object] | None:
    """Gives the function in a form that takes weak references. The caller must keep it."""
    return None if function is None else functools.partial(function)
