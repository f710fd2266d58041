"""Crops, flips and padding, which move pixels without changing them."""

from typing import Any, NamedTuple

import headrace as hr
from headrace.torch._transforms.arguments import (
    chance,
    items,
    pair,
    sides,
    unexpected,
    whole,
    with_fill,
)
from headrace.torch._transforms.refusal import WHILE_PILLOW, Refusal
from headrace.torch._transforms.rules import rule
from headrace.torch._transforms.value import Value


class Margins(NamedTuple):
    top: int = 0
    bottom: int = 0
    left: int = 0
    right: int = 0


@rule("RandomHorizontalFlip")
def horizontal_flip(value: Value, p: Any) -> Value:
    return value.then(hr.RandomFlip(chance(p)))


@rule("RandomVerticalFlip")
def vertical_flip(value: Value, p: Any) -> Value:
    return value.then(hr.RandomFlip(chance(p), direction="vertical"))


@rule("CenterCrop")
def center_crop(value: Value, size: Any) -> Value:
    return center_crop_or_pad(value, size, 0, "constant")


@rule("timm.CenterCropOrPad")
def center_crop_or_pad(value: Value, size: Any, fill: Any, padding_mode: Any) -> Value:
    height, width = sides("size", size)
    if not value.holds(height, width):
        value, options = _padding_options(value, fill, padding_mode, "v1")
        value = value.then(hr.PadIfSmaller(height, width, placement="center", **options))
    return value.then(hr.CenterCrop(height, width)).at_least(height, width)


@rule("Pad")
def pad(value: Value, padding: Any, fill: Any, padding_mode: Any, library: str) -> Value:
    return _padded(value, _margins(padding), fill, padding_mode, library)


@rule("RandomCrop")
def random_crop(
    value: Value,
    size: Any,
    padding: Any,
    pad_if_needed: Any,
    fill: Any,
    padding_mode: Any,
    library: str,
) -> Value:
    height, width = sides("size", size)
    margins = Margins() if padding is None else _margins(padding)
    if library == "v2":
        # It keeps them as left, right, top and bottom.
        margins = Margins(margins.right, margins.bottom, margins.left, margins.top)
    padded = _padded(value, margins, fill, padding_mode, library)
    if pad_if_needed and not padded.holds(height, width):
        needed = _needed_margins(padded, height, width)
        # v2 pads once and v1 twice, so that v1 reflects its own first margins.
        if library == "v2":
            both = Margins(*(sum(side) for side in zip(margins, needed, strict=True)))
            padded = _padded(value, both, fill, padding_mode, library)
        else:
            padded = _padded(padded, needed, fill, padding_mode, library)
    return padded.then(hr.RandomFixedSizeCrop(height, width)).at_least(height, width)


@rule("v2.RandomZoomOut")
def random_zoom_out(value: Value, fill: Any, side_range: Any, p: Any) -> Value:
    value, fill = with_fill(value, fill)
    return value.then(hr.RandomZoomOut(chance(p), scale=pair("side_range", side_range), fill=fill))


def _margins(padding: Any) -> Margins:
    given = [whole("padding", margin) for margin in items("padding", padding, 1, 2, 4)]
    if min(given) < 0:
        raise Refusal("has a negative margin, which crops", "use CenterCrop for that")
    left, top, right, bottom = given * (4 // len(given))
    return Margins(top, bottom, left, right)


def _needed_margins(value: Value, height: int, width: int) -> Margins:
    """torchvision adds all that an image lacks on both sides, and the crop then places it."""
    if value.size is None:
        raise Refusal(
            "has pad_if_needed, and Headrace cannot put a smaller image at a random place",
            f"put Resize({max(height, width)}) before it, or leave pad_if_needed out if no image "
            "is smaller",
        )
    down, across = max(height - value.size[0], 0), max(width - value.size[1], 0)
    return Margins(down, down, across, across)


def _padded(value: Value, margins: Margins, fill: Any, mode: Any, library: str) -> Value:
    if not any(margins):
        return value
    value, options = _padding_options(value, fill, mode, library)
    height = value.least_size[0] + margins.top + margins.bottom
    width = value.least_size[1] + margins.left + margins.right
    return value.then(hr.Pad(*margins, **options)).at_least(height, width)


def _padding_options(
    value: Value, fill: Any, mode: Any, library: str
) -> tuple[Value, dict[str, Any]]:
    if mode not in ("constant", "edge", "reflect", "symmetric"):
        raise unexpected("padding_mode", mode, "constant, edge, reflect or symmetric")
    takes_sequence = value.is_pillow or (library == "v2" and mode == "constant")
    if isinstance(fill, list | tuple) and not takes_sequence:
        raise Refusal("has a fill for each channel, which it cannot give a tensor", WHILE_PILLOW)
    if mode != "constant":
        return value, {"mode": mode}
    value, fill = with_fill(value, fill)
    return value, {"fill": fill}
