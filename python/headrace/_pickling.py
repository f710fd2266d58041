"""Pickles a handle as the call that made it, so that another process makes it anew."""

import copy
import functools
import inspect
import operator
import os
from collections.abc import Callable, Mapping, Sized
from dataclasses import dataclass
from typing import Any, ParamSpec, TypeVar

from headrace._errors import DataError
from headrace._handle import Handle, Native

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")
Self = TypeVar("Self", bound="Remade[Any]")

# The parameters that may name files, which the other process must find from any working folder.
_PLACES = {"features", "file", "folder", "path", "root", "shards", "targets"}


@dataclass(frozen=True)
class _Call:
    """Is unpickled as its result."""

    function: Callable[..., object]
    values: tuple[object, ...]
    keywords: Mapping[str, object]
    working_folder: str

    def __reduce__(self) -> tuple[Any, ...]:
        call = inspect.signature(self.function).bind(*self.values, **self.keywords)
        call.apply_defaults()
        if self.function.__module__ == "headrace" and call.arguments.get("storage") is None:
            for name in _PLACES & call.arguments.keys():
                call.arguments[name] = self._absolute(call.arguments[name])
        return functools.partial(self.function, *call.args, **call.kwargs), ()

    def _absolute(self, place: object) -> object:
        if isinstance(place, list | tuple):
            return [self._absolute(each) for each in place]
        is_local = isinstance(place, str | os.PathLike) and place and "://" not in str(place)
        return os.path.join(self.working_folder, str(place)) if is_local else place


def _call(function: Callable[..., object], *values: object, **keywords: object) -> _Call:
    try:
        working_folder = os.getcwd()
    except FileNotFoundError:
        working_folder = ""  # It has been removed, so no path starts from it.
    kept = {name: _as_it_is_now(value) for name, value in keywords.items()}
    return _Call(function, tuple(map(_as_it_is_now, values)), kept, working_folder)


def _as_it_is_now(value: object) -> object:
    """The caller may go on to change its list or its frame, which the handle would not notice."""
    is_container = type(value) in (list, dict) or type(value).__name__ == "DataFrame"
    return copy.copy(value) if is_container else value


class Remade(Handle[Native]):
    """A handle that remembers its constructor's arguments, or the `remaking` function's."""

    _made_by: _Call

    def __new__(cls: type[Self], /, *values: Any, **keywords: Any) -> Self:
        handle = super().__new__(cls)
        vars(handle)["_made_by"] = _call(cls, *values, **keywords)
        return handle

    def __copy__(self: Self) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        is_subclass = not type(self).__module__.startswith("headrace")
        own = vars(self).keys() - {"_native", "_kept", "_made_by"} if is_subclass else ()
        examples = len(self) if isinstance(self, Sized) else None
        state = {"examples": examples, "attributes": {name: vars(self)[name] for name in own}}
        return *self._made_by.__reduce__(), state

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        vars(self).update(state["attributes"])
        if isinstance(self, Sized) and len(self) != state["examples"]:
            raise DataError(
                f"data set: it had {state['examples']} examples when it was pickled, "
                f"and its files now have {len(self)}"
            )


def remaking(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """For a public function that returns `Remade` handles, alone or in tuples and lists."""

    @functools.wraps(function)
    def remember(*values: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        result = function(*values, **keywords)
        _note(result, _call(remember, *values, **keywords))
        return result

    return remember


def made_by(handle: Result, function: Callable[..., object], *values: object) -> Result:
    """The handle, which is now pickled as that call."""
    _note(handle, _call(function, *values))
    return handle


def _note(result: object, call: _Call) -> None:
    if isinstance(result, Remade):
        vars(result)["_made_by"] = call
    elif isinstance(result, list | tuple):
        for place, part in enumerate(result):
            _note(part, _call(operator.getitem, call, place))
