"""Converts torchvision's and timm's transforms to pipelines, without importing either library.

`recognition` names a transform's exact type and reads its attributes, and `rules` passes those to
the rule for that type. The rule adds native steps to a `Value`, which is what the transforms before
it have made, or raises a `Refusal`. A new transform takes one function with `@rule`.
"""

from dataclasses import dataclass
from typing import Literal

import headrace as hr

# Importing a module registers its rules.
from headrace.torch._transforms import (  # noqa: F401
    colors,
    containers,
    crops,
    erasing,
    policies,
    resizes,
    tensors,
    timm_policy,
    warps,
)
from headrace.torch._transforms.refusal import NotConvertible
from headrace.torch._transforms.rules import apply
from headrace.torch._transforms.value import Form, Value

__all__ = ["NotConvertible", "Translation", "convert", "translate"]

_CHANNELS = {"RGB": 3, "L": 1}


@dataclass(frozen=True)
class Translation:
    """A transform's pipeline, and what the transform itself returns.

    `gives` is "pillow" for a Pillow image, "tensor" for a plain tensor, and "image" for a
    `tv_tensors.Image`.
    """

    pipeline: hr.Pipeline
    gives: Form


def translate(transform: object, mode: Literal["RGB", "L"] = "RGB") -> Translation:
    """Does what `convert` does, and also says what type the transform returns."""
    if mode not in _CHANNELS:
        raise hr.UsageError(f"convert: expected the mode 'RGB' or 'L', got {mode!r}")
    result = apply(transform, Value.pillow(_CHANNELS[mode])).computed()
    return Translation(hr.Pipeline(result.steps), result.form)


def convert(transform: object, *, mode: Literal["RGB", "L"] = "RGB") -> hr.Pipeline:
    """The pipeline that does what a torchvision or timm transform does to a Pillow image.

    The pipeline takes uint8 images with their channels first, and leaves labels alone. Where the
    transform returns a Pillow image, the pipeline gives its bytes.

    Args:
        mode: Pillow's mode of the images: "RGB" for three channels, or "L" for one.

    Raises:
        NotConvertible: Some part has no native equal. The error says which, and what to change.
    """
    return translate(transform, mode).pipeline
