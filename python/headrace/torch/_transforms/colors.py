"""The transforms that change colors, or blur."""

from typing import Any

import headrace as hr
from headrace.torch._transforms.arguments import chance, number, pair, sides, unexpected, whole
from headrace.torch._transforms.containers import one_of
from headrace.torch._transforms.refusal import WHILE_PILLOW, Refusal
from headrace.torch._transforms.rules import rule
from headrace.torch._transforms.value import Value


@rule("ColorJitter")
def color_jitter(value: Value, brightness: Any, contrast: Any, saturation: Any, hue: Any) -> Value:
    return _jittered(
        value, 1, brightness=brightness, contrast=contrast, saturation=saturation, hue=hue
    )


@rule("v2.RandomPhotometricDistort")
def photometric_distort(
    value: Value, brightness: Any, contrast: Any, saturation: Any, hue: Any, p: Any
) -> Value:
    probability = chance(p)
    value = _jittered(value, probability, brightness=brightness)
    bounds = {"contrast": contrast, "saturation": saturation, "hue": hue}
    results = []
    for order in (["contrast", "saturation", "hue"], ["saturation", "hue", "contrast"]):
        result = value
        for name in order:
            result = _jittered(result, probability, **{name: bounds[name]})
        results.append(result)
    return one_of(value, results).then(hr.ShuffleChannels(probability))


@rule("v2.RandomChannelPermutation")
def channel_permutation(value: Value) -> Value:
    _require_levels(value)
    return value.then(hr.ShuffleChannels())


@rule("Grayscale")
def grayscale(value: Value, num_output_channels: Any, library: str) -> Value:
    channels = whole("num_output_channels", num_output_channels)
    if channels not in (1, 3):
        raise unexpected("num_output_channels", channels, "1 or 3")
    if value.channels == 3:
        value.require_bytes_or_float32()
        return value.computed().then(hr.Grayscale(channels))
    # v1 leaves a tensor of one channel as it is, whatever is asked for.
    return rgb(value) if channels == 3 and (value.is_pillow or library == "v2") else value


@rule("RandomGrayscale")
def random_grayscale(value: Value, p: Any) -> Value:
    if value.channels == 1:
        return value
    value.require_bytes_or_float32()
    return value.computed().then(hr.Grayscale(3, probability=chance(p)))


@rule("v2.RGB")
def rgb(value: Value) -> Value:
    return value if value.channels == 3 else value.then(hr.Grayscale(3))


@rule("GaussianBlur")
def gaussian_blur(value: Value, kernel_size: Any, sigma: Any) -> Value:
    width, height = sides("kernel_size", kernel_size)
    if width != height:
        raise Refusal(f"has kernel_size={kernel_size}, and Headrace's is square", "give one number")
    value.require_bytes_or_float32()
    return value.computed().then(hr.GaussianBlur(width, sigma=pair("sigma", sigma)))


@rule("RandomInvert")
def invert(value: Value, p: Any) -> Value:
    _require_levels(value)
    return value.then(hr.Invert(chance(p)))


@rule("RandomAutocontrast")
def autocontrast(value: Value, p: Any) -> Value:
    _require_levels(value)
    return value.then(hr.Autocontrast(chance(p)))


@rule("RandomEqualize")
def equalize(value: Value, p: Any) -> Value:
    value.require_bytes()
    return value.then(hr.Equalize(chance(p)))


@rule("RandomPosterize")
def posterize(value: Value, bits: Any, p: Any) -> Value:
    value.require_bytes()
    return value.then(hr.Posterize(whole("bits", bits), chance(p)))


@rule("RandomSolarize")
def solarize(value: Value, threshold: Any, p: Any) -> Value:
    value.require_bytes()
    level = number("threshold", threshold)
    if level > 255 and not value.is_pillow:
        raise unexpected("threshold", threshold, "at most 255 for a tensor")
    return value.then(hr.Solarize(level, chance(p)))


@rule("RandomAdjustSharpness")
def sharpness(value: Value, sharpness_factor: Any, p: Any) -> Value:
    value.require_bytes()
    return value.then(hr.Sharpness(number("sharpness_factor", sharpness_factor), chance(p)))


def _jittered(value: Value, probability: float, **given: Any) -> Value:
    changes = {name: pair(name, bounds) for name, bounds in given.items() if bounds is not None}
    changes = {name: bounds for name, bounds in changes.items() if bounds != (1, 1)}
    if value.channels == 1:
        changes.pop("hue", None)
    if not changes:
        return value
    _require_levels(value)
    if "hue" in changes and not value.is_pillow:
        raise Refusal(
            "changes the hue of a tensor, which is over ten levels from Pillow's in places",
            f"leave hue out, or {WHILE_PILLOW}",
        )
    options: dict[str, Any] = {"probability": probability, **changes}
    return value.then(hr.ColorJitter(**options))


def _require_levels(value: Value) -> None:
    """Floats that are still the image's levels over 255 can be changed as bytes."""
    if not value.is_deferred:
        value.require_bytes()
