"""The transformers that crop, resample, turn and pad images."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from headrace._handle import Names
from headrace._pipeline import Transformer

# Pillow's filters; when shrinking, "bilinear" and "bicubic" are antialiased.
Resample = Literal["nearest", "bilinear", "bicubic"]
# A number is drawn from low to high. One number stands for both.
Bounds = tuple[float, float] | float
# One value, or one for each channel.
PerChannel = float | Sequence[float]


@dataclass(frozen=True)
class MinimumImageDimensions(Transformer):
    """Enlarges an image, keeping its proportions, until it is at least `height` by `width`."""

    _name = "minimum_image_dimensions"
    height: int
    width: int
    _: KW_ONLY
    resample: Resample = "nearest"
    which_sources: Names = ()
    masks: Names = ()


class Resize(Transformer):
    """Resamples an image: `Resize(height, width)`, or `Resize(shorter_side)`.

    `reduced_decode` decodes a JPEG at 1/2, 1/4 or 1/8 of its size, where that is no smaller than
    the result. It is faster, and changes the pixels slightly. It must be the source's first step.
    """

    _name = "resize"

    def __init__(
        self,
        *lengths: int,
        height: int | None = None,
        width: int | None = None,
        shorter_side: int | None = None,
        resample: Resample = "bilinear",
        which_sources: Names = (),
        masks: Names = (),
        reduced_decode: bool = False,
    ) -> None:
        size = {"height": height, "width": width, "shorter_side": shorter_side}
        sources = {"which_sources": which_sources, "masks": masks}
        method = {"resample": resample, "reduced_decode": reduced_decode}
        self._build({**size, **sources, **method}, lengths)


@dataclass(frozen=True)
class _Crop(Transformer):
    height: int
    width: int
    _: KW_ONLY
    which_sources: Names = ()
    masks: Names = ()


class RandomFixedSizeCrop(_Crop):
    """Cuts out a window; every position that fits is equally likely."""

    _name = "random_fixed_size_crop"


class CenterCrop(_Crop):
    """Cuts out the middle of an image."""

    _name = "center_crop"


@dataclass(frozen=True, kw_only=True)
class RandomResizedCrop(_Crop):
    """Cuts out a window of random size, shape and place, as torchvision does, and resamples it.

    `scale` bounds its share of the image's area, and `ratio` its width over its height.
    `reduced_decode` is as for `Resize`.
    """

    _name = "random_resized_crop"
    scale: Bounds = (0.08, 1)
    ratio: Bounds = (3 / 4, 4 / 3)
    resample: Resample = "bilinear"
    reduced_decode: bool = False


@dataclass(frozen=True, kw_only=True)
class CenterResizedCrop(_Crop):
    """Cuts out the largest centred window with the result's proportions, and resamples it."""

    _name = "center_resized_crop"
    resample: Resample = "bilinear"
    reduced_decode: bool = False


@dataclass(frozen=True)
class RandomFlip(Transformer):
    """Mirrors an image at random; "horizontal" swaps left and right."""

    _name = "random_flip"
    probability: float = 0.5
    _: KW_ONLY
    direction: Literal["horizontal", "vertical"] = "horizontal"
    which_sources: Names = ()
    masks: Names = ()


class Pad(Transformer):
    """Adds margins: `Pad(margin)`, `Pad(vertical, horizontal)` or `Pad(top, bottom, left, right)`.

    `mode` is as in `numpy.pad`. "constant" uses `fill`, and `mask_fill` for the `masks`.
    """

    _name = "pad"

    def __init__(
        self,
        *margins: int,
        top: int | None = None,
        bottom: int | None = None,
        left: int | None = None,
        right: int | None = None,
        mode: Literal["constant", "edge", "reflect", "symmetric"] = "constant",
        fill: PerChannel = 0,
        mask_fill: float = 0,
        which_sources: Names = (),
        masks: Names = (),
    ) -> None:
        sides = {"top": top, "bottom": bottom, "left": left, "right": right}
        filling = {"mode": mode, "fill": fill, "mask_fill": mask_fill}
        self._build({**sides, **filling, "which_sources": which_sources, "masks": masks}, margins)


@dataclass(frozen=True)
class Random2DRotation(Transformer):
    """Turns an image about its centre by a random angle, and keeps its size.

    Angles are in radians and anticlockwise; by default the minimum is as far the other way. The
    bare corners get `fill`, and `mask_fill` in the `masks`.
    """

    _name = "random_2d_rotation"
    maximum_rotation: float = math.pi
    _: KW_ONLY
    resample: Resample = "nearest"
    minimum_rotation: float | None = None
    fill: PerChannel = 0
    mask_fill: float = 0
    which_sources: Names = ()
    masks: Names = ()
