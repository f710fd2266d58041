"""The transforms that resample an image to another size."""

from typing import Any

import headrace as hr
from headrace.torch._transforms.refusal import Refusal
from headrace.torch._transforms.rules import rule
from headrace.torch._transforms.value import Value


def _filter(value: Value, interpolation: Any) -> Any:
    if not value.is_pillow:
        raise Refusal("is given a tensor", "put it before the conversion to a tensor")
    return getattr(interpolation, "value", interpolation)


@rule("Resize")
def resize(value: Value, size: Any, interpolation: Any, max_size: Any, antialias: Any) -> Value:
    if max_size is not None:
        raise Refusal("has a max_size", "leave that out")
    sides = [size] if isinstance(size, int) else list(size)
    step = hr.Resize(*sides, resample=_filter(value, interpolation))
    return value.then(step).at_least(sides[0], sides[-1])


@rule("RandomResizedCrop")
def random_resized_crop(
    value: Value, size: Any, scale: Any, ratio: Any, interpolation: Any, antialias: Any
) -> Value:
    resample = _filter(value, interpolation)
    step = hr.RandomResizedCrop(*size, scale=scale, ratio=ratio, resample=resample)
    return value.then(step).at_least(*size)
