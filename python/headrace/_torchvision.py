"""Keeps torchvision's and timm's transforms out of a `Mapping`, without importing either.

A `Mapping` gives NumPy arrays. A v2 transform takes one for a label and returns it untouched, and
the few transforms that read one expect its channels last.
"""

import functools
import sys
from collections.abc import Callable, Iterator, Mapping
from types import FrameType
from typing import Any

import numpy as np

from headrace._errors import UsageError

_V2 = "torchvision.transforms.v2"
_MODULES = ("torchvision.transforms.", "timm.data.")
_REMEDY = "put headrace.torch.convert(transform) in the pipeline, in place of the Mapping"

# Watching slows a function down, so only its first calls are watched.
_WATCHED_CALLS = 256


def refuse_transform(function: Any) -> None:
    """Raises if it is such a transform, a method or a partial of one, or a module that has one."""
    while isinstance(function, functools.partial):
        function = function.func
    owner = getattr(function, "__self__", function)
    is_module = isinstance(owner, getattr(sys.modules.get("torch.nn"), "Module", ()))
    # A module of the user's own may make tensors for the transforms that it holds.
    is_sequence = is_module and type(owner).__module__.startswith("torch.nn.")
    for part in owner.modules() if is_sequence else [owner]:
        for kind in (part, *type(part).__mro__):
            if f"{getattr(kind, '__module__', '')}.".startswith(_MODULES):
                name = getattr(part, "__name__", type(part).__name__)
                raise UsageError(
                    f"mapping: {name} is a transform of torchvision's or timm's, for tensors and "
                    f"PIL images, and a Mapping gives NumPy arrays; {_REMEDY}"
                )


def watched(function: Callable[..., Any]) -> Callable[..., Any]:
    """The same function, which raises if it hands a NumPy array to a v2 transform that ignores it.

    What a function refers to proves nothing, since it may make a tensor first. So this looks at the
    calls that it really makes, through the hook that a profiler would use on the calling thread.
    """
    clean_calls = 0

    def call(*arguments: Any) -> Any:
        nonlocal clean_calls
        if clean_calls >= _WATCHED_CALLS or _V2 not in sys.modules or sys.getprofile() is not None:
            return function(*arguments)
        idle: list[str] = []
        sys.setprofile(functools.partial(_note_idle_transform, idle))
        try:
            result = function(*arguments)
        finally:
            sys.setprofile(None)
        if idle:
            raise UsageError(
                f"mapping: its function gives a NumPy array to torchvision's {idle[0]}, which "
                f"leaves it unchanged; {_REMEDY}, or give it torch.from_numpy(array)"
            )
        clean_calls += 1
        return result

    return call


def _note_idle_transform(idle: list[str], frame: FrameType, event: str, _: object) -> None:
    if event != "call" or frame.f_code.co_name != "forward":
        return
    if not frame.f_globals.get("__name__", "").startswith(_V2):
        return
    transform, inputs = frame.f_locals.get("self"), list(_leaves(frame.f_locals.get("inputs")))
    # A container only passes its inputs on, and a conversion such as ToImage takes arrays.
    kinds = getattr(transform, "_transformed_types", ())
    if hasattr(transform, "transforms") or np.ndarray in kinds or object in kinds:
        return
    images = (sys.modules["torch"].Tensor, sys.modules["PIL.Image"].Image)
    has_image = any(isinstance(each, images) for each in inputs)
    if not has_image and any(isinstance(each, np.ndarray) for each in inputs):
        idle.append(type(transform).__name__)


def _leaves(value: object) -> Iterator[object]:
    if isinstance(value, Mapping | list | tuple):
        for member in value.values() if isinstance(value, Mapping) else value:
            yield from _leaves(member)
    else:
        yield value
