"""torchvision's policies, which draw among warps and changes of color."""

from dataclasses import replace
from typing import Any

import headrace as hr
from headrace.torch._transforms.arguments import filter_name, number, unexpected, whole
from headrace.torch._transforms.refusal import Refusal
from headrace.torch._transforms.rules import rule
from headrace.torch._transforms.value import Value
from headrace.torch._transforms.warps import warp_options

# How many strengths the native policies have, which are torchvision's defaults.
_BINS = 31
_AUG_MIX_BINS = 10


@rule("TrivialAugmentWide")
def trivial_augment(
    value: Value, num_magnitude_bins: Any, interpolation: Any, fill: Any, library: str
) -> Value:
    if num_magnitude_bins != _BINS:
        raise unexpected("num_magnitude_bins", num_magnitude_bins, str(_BINS))
    return value.then(hr.TrivialAugment(**_options(value, interpolation, fill, library)))


@rule("RandAugment")
def rand_augment(
    value: Value,
    num_ops: Any,
    magnitude: Any,
    num_magnitude_bins: Any,
    interpolation: Any,
    fill: Any,
    library: str,
) -> Value:
    if whole("num_ops", num_ops) == 0:
        return value
    level = whole("magnitude", magnitude)
    top_level = whole("num_magnitude_bins", num_magnitude_bins) - 1
    # A strength depends only on the share of the way to the top level.
    if top_level < 1 or level * (_BINS - 1) % top_level != 0:
        raise unexpected("num_magnitude_bins", num_magnitude_bins, str(_BINS))
    options = _options(value, interpolation, fill, library)
    return value.then(hr.RandAugment(num_ops, level * (_BINS - 1) // top_level, **options))


@rule("AutoAugment")
def auto_augment(value: Value, policy: Any, interpolation: Any, fill: Any, library: str) -> Value:
    return value.then(hr.AutoAugment(policy.value, **_options(value, interpolation, fill, library)))


@rule("AugMix")
def aug_mix(
    value: Value,
    severity: Any,
    mixture_width: Any,
    chain_depth: Any,
    alpha: Any,
    all_ops: Any,
    interpolation: Any,
    fill: Any,
    _PARAMETER_MAX: Any,
    library: str,
) -> Value:
    if _PARAMETER_MAX != _AUG_MIX_BINS:
        raise unexpected("_PARAMETER_MAX", _PARAMETER_MAX, str(_AUG_MIX_BINS))
    # torchvision makes a tensor of a Pillow image for this policy.
    if (name := filter_name(interpolation, library)) != "nearest":
        raise Refusal(
            f"warps with {name}, and does not treat the image's rim as Headrace's aug_mix does",
            "give it interpolation=InterpolationMode.NEAREST",
        )
    value.require_bytes()
    _, options = warp_options(replace(value, form="tensor"), interpolation, fill, library)
    step = hr.AugMix(
        whole("severity", severity),
        chains=whole("mixture_width", mixture_width),
        depth=chain_depth if whole("chain_depth", chain_depth) > 0 else (1, 3),
        alpha=number("alpha", alpha),
        all_operations=bool(all_ops),
        **options,
    )
    return value.then(step)


def _options(value: Value, interpolation: Any, fill: Any, library: str) -> dict[str, Any]:
    value.require_bytes()
    _, options = warp_options(value, interpolation, fill, library)
    defaults = {"resample": "nearest", "fill": [0]}
    return {name: option for name, option in options.items() if option != defaults[name]}
