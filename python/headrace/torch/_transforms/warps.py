"""Rotations, and affine and perspective warps."""

import math
from typing import Any

import headrace as hr
from headrace.torch._transforms.arguments import (
    chance,
    filter_name,
    items,
    number,
    pair,
    unexpected,
    with_fill,
)
from headrace.torch._transforms.refusal import WHILE_PILLOW, Refusal
from headrace.torch._transforms.rules import rule
from headrace.torch._transforms.value import Value

# Beyond this a corner can point inwards. torchvision keeps such a draw, and Headrace draws again.
_MOST_DISTORTION = 2 / 3


@rule("RandomRotation")
def random_rotation(
    value: Value,
    degrees: Any,
    interpolation: Any,
    expand: Any,
    center: Any,
    fill: Any,
    library: str,
) -> Value:
    if expand:
        raise Refusal("has expand=True, and Headrace's keeps the size", "put a Pad before it")
    _require_middle(center)
    value, options = warp_options(value, interpolation, fill, library)
    low, high = pair("degrees", degrees)
    if low < -180 or high > 180:
        # The affine warp reaches a whole turn either way, and turns clockwise.
        return value.then(hr.RandomAffine((-high, -low), **options))
    step = hr.Random2DRotation(math.radians(high), minimum_rotation=math.radians(low), **options)
    return value.then(step)


@rule("RandomAffine")
def random_affine(
    value: Value,
    degrees: Any,
    translate: Any,
    scale: Any,
    shear: Any,
    interpolation: Any,
    fill: Any,
    center: Any,
    library: str,
) -> Value:
    _require_middle(center)
    value, options = warp_options(value, interpolation, fill, library)
    if translate is not None:
        options["translate"] = pair("translate", translate)
    if scale is not None:
        options["scale"] = pair("scale", scale)
    if shear is not None:
        bounds = items("shear", shear, 2, 4)
        options["shear_x"] = pair("shear", bounds[:2])
        options["shear_y"] = pair("shear", bounds[2:] or (0, 0))
    return value.then(hr.RandomAffine(pair("degrees", degrees), **options))


@rule("RandomPerspective")
def random_perspective(
    value: Value, distortion_scale: Any, p: Any, interpolation: Any, fill: Any, library: str
) -> Value:
    distortion = number("distortion_scale", distortion_scale)
    if distortion > _MOST_DISTORTION:
        raise Refusal(
            f"has distortion_scale={distortion}, which can fold the image over",
            "make that at most 2/3",
        )
    value, options = warp_options(value, interpolation, fill, library)
    return value.then(hr.RandomPerspective(distortion, chance(p), **options))


def warp_options(
    value: Value, interpolation: Any, fill: Any, library: str
) -> tuple[Value, dict[str, Any]]:
    """The value to warp, and the `resample` and `fill` that give torchvision's result on it."""
    name = filter_name(interpolation, library)
    if value.is_pillow:
        name = name.removesuffix("-exact")
    elif name != "nearest":
        raise Refusal(
            f"warps a tensor with {name}, which does not treat the image's rim as Pillow does",
            f"use InterpolationMode.NEAREST, or {WHILE_PILLOW}",
        )
    if name not in ("nearest", "bilinear", "bicubic"):
        raise unexpected("interpolation", name, "nearest, bilinear or bicubic")
    value, fill = with_fill(value, fill)
    return value, {"resample": name, "fill": fill}


def _require_middle(center: Any) -> None:
    if center is not None:
        raise Refusal("has a center, and Headrace's turns about the middle", "leave center out")
