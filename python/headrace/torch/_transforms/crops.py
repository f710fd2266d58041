"""Crops, flips and padding, which move pixels without changing them."""

from typing import Any

import headrace as hr
from headrace.torch._transforms.rules import rule
from headrace.torch._transforms.value import Value


@rule("CenterCrop")
def center_crop(value: Value, size: Any) -> Value:
    height, width = size
    if value.least_size[0] < height or value.least_size[1] < width:
        value = value.then(hr.PadIfSmaller(height, width, placement="center"))
    return value.then(hr.CenterCrop(height, width)).at_least(height, width)


@rule("RandomHorizontalFlip")
def horizontal_flip(value: Value, p: Any) -> Value:
    return value.then(hr.RandomFlip(p))
