"""Reads a transform's attributes, which may hold anything, as plain numbers and names."""

import math
import numbers
from typing import Any

import numpy as np
import torch

from headrace.torch._transforms.recognition import key_of
from headrace.torch._transforms.refusal import Refusal
from headrace.torch._transforms.value import Value

_PILLOW_FILTERS = {0: "nearest", 1: "lanczos", 2: "bilinear", 3: "bicubic", 4: "box", 5: "hamming"}


def unexpected(name: str, given: object, expected: str) -> Refusal:
    return Refusal(f"has {name}={given!r}", f"make that {expected}")


def number(name: str, given: Any) -> float:
    """A float32 becomes its shortest decimal, so that timm's means print as they were written."""
    plain = given
    if isinstance(given, torch.Tensor) and given.ndim == 0:
        plain = np.float32(given.item()) if given.dtype == torch.float32 else given.item()
    if not isinstance(plain, numbers.Real | np.floating) or not math.isfinite(plain):
        raise unexpected(name, given, "a finite number")
    return float(str(plain)) if isinstance(plain, np.float32) else float(plain)


def whole(name: str, given: Any) -> int:
    if not isinstance(given, numbers.Integral):
        raise unexpected(name, given, "a whole number")
    return int(given)


def chance(given: Any) -> float:
    """The libraries compare a uniform draw with it, so beyond 0 and 1 it means never or always."""
    return min(max(number("p", given), 0), 1)


def items(name: str, given: Any, *lengths: int) -> list[Any]:
    """The members of a sequence with one of these lengths. A lone value counts as one member."""
    is_array = isinstance(given, np.ndarray | torch.Tensor) and given.ndim > 0
    members = list(given) if is_array or isinstance(given, list | tuple) else [given]
    if len(members) not in lengths:
        counts = " or ".join(str(length) for length in sorted(set(lengths)))
        raise unexpected(name, given, "one number" if counts == "1" else f"{counts} numbers")
    return members


def pair(name: str, given: Any) -> tuple[float, float]:
    first, second = items(name, given, 2)
    return number(name, first), number(name, second)


def sides(name: str, given: Any) -> tuple[int, int]:
    members = items(name, given, 1, 2)
    return whole(name, members[0]), whole(name, members[-1])


def per_channel(name: str, given: Any, value: Value) -> list[float]:
    """One number, or one for each of the image's channels."""
    return [number(name, member) for member in items(name, given, 1, value.channels)]


def filter_name(given: Any, library: str) -> str:
    """The name that torchvision has for an `InterpolationMode`, or for Pillow's constant."""
    if key_of(type(given)) == "v1.InterpolationMode":
        return str(given.value)
    if isinstance(given, int) and given in _PILLOW_FILTERS:
        return _PILLOW_FILTERS[given]
    if isinstance(given, str) and library == "v2":
        return given
    raise unexpected("interpolation", given, "an InterpolationMode")


def with_fill(value: Value, given: Any, name: str = "fill") -> tuple[Value, list[float]]:
    """The value to paint on, and the fill in the units that its steps give."""
    value.require_bytes_or_float32()
    fill = per_channel(name, 0 if given is None else given, value)
    if len(set(fill)) == 1:
        fill = fill[:1]
    if value.is_pillow:
        return value, [math.trunc(level) for level in fill]
    if value.is_deferred and set(fill) <= {0, 1}:
        return value, [255 * level for level in fill]
    return value.computed(), fill
