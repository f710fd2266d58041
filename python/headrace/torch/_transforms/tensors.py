"""The transforms that change an image's type, or the scale of its values."""

from dataclasses import replace
from typing import Any

import headrace as hr
from headrace.torch._transforms.refusal import Refusal
from headrace.torch._transforms.rules import rule
from headrace.torch._transforms.value import Value


@rule("ToTensor")
def to_tensor(value: Value) -> Value:
    if not value.is_pillow:
        raise Refusal("is given a tensor", "leave it out")
    return replace(value, form="tensor", dtype="float32", is_deferred=True)


@rule("Normalize")
def normalize(value: Value, mean: Any, std: Any, inplace: Any) -> Value:
    if value.dtype != "float32":
        raise Refusal("is not given floats", "put ToTensor() before it")
    return value.computed().then(hr.Normalize([float(m) for m in mean], [float(s) for s in std]))
