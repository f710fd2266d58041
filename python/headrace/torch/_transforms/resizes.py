"""The transforms that resample an image to another size."""

from typing import Any, cast

import headrace as hr
from headrace._transformers import Resample
from headrace.torch._transforms.arguments import filter_name, items, pair, sides, unexpected, whole
from headrace.torch._transforms.containers import one_of
from headrace.torch._transforms.refusal import WHILE_PILLOW, Refusal
from headrace.torch._transforms.rules import rule
from headrace.torch._transforms.value import Value


@rule("Resize")
def resize(
    value: Value, size: Any, interpolation: Any, max_size: Any, antialias: Any, library: str
) -> Value:
    value, resample = _with_filter(value, interpolation, antialias, library)
    if size is None and library == "v2":
        step = hr.ResizeLongestSide(whole("max_size", max_size), resample=resample)
        return value.then(step).at_least(1, 1)
    lengths = [whole("size", length) for length in items("size", size, 1, 2)]
    if max_size is not None:
        lengths = _capped_size(value, lengths, whole("max_size", max_size))
    value = value.then(hr.Resize(*lengths, resample=resample))
    return value.at_least(*(value.size or (lengths[0], lengths[0])))


@rule("RandomResizedCrop")
def random_resized_crop(
    value: Value,
    size: Any,
    scale: Any,
    ratio: Any,
    interpolation: Any,
    antialias: Any,
    library: str,
) -> Value:
    value, resample = _with_filter(value, interpolation, antialias, library)
    height, width = sides("size", size)
    step = hr.RandomResizedCrop(
        height, width, scale=pair("scale", scale), ratio=pair("ratio", ratio), resample=resample
    )
    return value.then(step).at_least(height, width)


@rule("timm.RandomResizedCropAndInterpolation")
def timm_resized_crop(value: Value, size: Any, scale: Any, ratio: Any, interpolation: Any) -> Value:
    choices = interpolation if isinstance(interpolation, list | tuple) else [interpolation]
    crops = [random_resized_crop(value, size, scale, ratio, each, True, "v1") for each in choices]
    return one_of(value, crops)


@rule("v2.RandomResize")
def random_resize(
    value: Value, min_size: Any, max_size: Any, interpolation: Any, antialias: Any
) -> Value:
    value, resample = _with_filter(value, interpolation, antialias, "v2")
    least = whole("min_size", min_size)
    # torchvision never draws `max_size` itself.
    step = hr.RandomResize(least, whole("max_size", max_size) - 1, resample=resample)
    return value.then(step).at_least(least, least)


@rule("v2.ScaleJitter")
def scale_jitter(
    value: Value, target_size: Any, scale_range: Any, interpolation: Any, antialias: Any
) -> Value:
    value, resample = _with_filter(value, interpolation, antialias, "v2")
    # Unlike its other sizes, torchvision reads this one as a width and a height.
    width, height = sides("target_size", items("target_size", target_size, 2))
    low, high = pair("scale_range", scale_range)
    if low == high:
        raise Refusal("has one scale, at which its float32 can lose a pixel", "use Resize")
    step = hr.ScaleJitter(height, width, scale=(low, high), resample=resample)
    return value.then(step).at_least(1, 1)


def _capped_size(value: Value, lengths: list[int], longest: int) -> list[int]:
    if len(lengths) != 1 or longest <= lengths[0]:
        raise unexpected("max_size", longest, "larger than size, which must be one number")
    if value.size is None:
        raise Refusal(
            "has both size and max_size, and then rounds its sides otherwise than Headrace",
            "leave max_size out, or use v2.Resize(None, max_size=...)",
        )
    height, width = value.size
    shorter = lengths[0]
    longer = shorter * max(height, width) // min(height, width)
    if longer > longest:
        shorter, longer = longest * shorter // longer, longest
    return [longer, shorter] if width <= height else [shorter, longer]


def _with_filter(
    value: Value, interpolation: Any, antialias: Any, library: str
) -> tuple[Value, Resample]:
    """The value to resample, and the native filter that gives torchvision's result on it."""
    name = filter_name(interpolation, library)
    if name not in ("nearest", "nearest-exact", "bilinear", "bicubic", "lanczos"):
        raise unexpected("interpolation", name, "nearest, bilinear, bicubic or lanczos")
    if value.is_pillow:
        return value, cast(Resample, name.removesuffix("-exact"))
    value.require_bytes_or_float32()
    if name.startswith("nearest"):
        raise Refusal(f"takes other pixels from a tensor with {name} than Pillow", WHILE_PILLOW)
    if antialias is not True:
        raise Refusal(f"has antialias={antialias!r} on a tensor", "give it antialias=True")
    # v1 has no lanczos for tensors, and does not clamp bytes between the two passes of bicubic.
    if library == "v1" and (name == "lanczos" or (name, value.dtype) == ("bicubic", "uint8")):
        raise Refusal(
            f"has no {name} like Pillow's for this tensor", f"use v2's, or {WHILE_PILLOW}"
        )
    return value.computed(), cast(Resample, name)
