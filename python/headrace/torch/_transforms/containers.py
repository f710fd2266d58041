"""The transforms that hold others."""

from typing import Any

from headrace.torch._transforms.rules import apply, rule
from headrace.torch._transforms.value import Value


@rule("Compose")
def compose(value: Value, transforms: Any) -> Value:
    for transform in transforms:
        value = apply(transform, value)
    return value
