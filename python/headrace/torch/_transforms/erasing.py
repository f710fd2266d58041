"""torchvision's and timm's random erasing."""

import math
from typing import Any

import headrace as hr
from headrace.torch._transforms.arguments import chance, number, pair, unexpected, whole, with_fill
from headrace.torch._transforms.containers import one_of, sometimes
from headrace.torch._transforms.refusal import Refusal
from headrace.torch._transforms.rules import rule
from headrace.torch._transforms.value import Value


# The class has an attribute `value`, so here the image goes by another name.
@rule("RandomErasing")
def random_erasing(
    image: Value, p: Any, scale: Any, ratio: Any, value: Any, inplace: Any, library: str
) -> Value:
    if library == "v1":
        image.require_tensor()
    is_noise = value is None or isinstance(value, str)
    image, options = _with_noise(image) if is_noise else _with_constant(image, value)
    options |= {"scale": pair("scale", scale), "ratio": pair("ratio", ratio)}
    return image.then(hr.RandomErasing(chance(p), **options))


@rule("timm.RandomErasing")
def timm_erasing(
    value: Value,
    probability: Any,
    min_area: Any,
    max_area: Any,
    log_aspect_ratio: Any,
    min_count: Any,
    max_count: Any,
    num_splits: Any,
    mode: Any,
    rand_color: Any,
    per_pixel: Any,
    device: Any,
) -> Value:
    """`num_splits` concerns only batches, and `mode` only sets `rand_color` and `per_pixel`."""
    value.require_tensor()
    if str(device) != "cpu":
        raise unexpected("device", device, "'cpu'")
    if rand_color and not per_pixel:
        raise Refusal("erases with one random color", "use the mode 'pixel' or 'const'")
    value, options = _with_noise(value) if per_pixel else _with_constant(value, 0)
    # Twelve digits undo the rounding of timm's logarithm.
    logarithms = pair("log_aspect_ratio", log_aspect_ratio)
    options["ratio"] = [float(f"{math.exp(logarithm):.12g}") for logarithm in logarithms]
    least, most = number("min_area", min_area), number("max_area", max_area)
    counts = range(whole("min_count", min_count), whole("max_count", max_count) + 1)
    if list(counts) == [1]:
        return value.then(hr.RandomErasing(chance(probability), scale=(least, most), **options))

    def with_rectangles(count: int) -> Value:
        result = value
        for _ in range(count):
            result = result.then(
                hr.RandomErasing(1, scale=(least / count, most / count), **options)
            )
        return result

    erased = one_of(value, [with_rectangles(count) for count in counts])
    return sometimes(value, chance(probability), erased)


def _with_constant(value: Value, given: Any) -> tuple[Value, dict[str, Any]]:
    value, fill = with_fill(value, given, "value")
    return value, {"fill": fill}


def _with_noise(value: Value) -> tuple[Value, dict[str, Any]]:
    if value.dtype != "float32":
        raise Refusal(f"writes normal noise into {value.dtype}", "put it after Normalize")
    return value.computed(), {"noise": True}
