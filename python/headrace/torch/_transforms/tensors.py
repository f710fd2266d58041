"""The transforms that change an image's type or the scale of its values, and the presets."""

from dataclasses import replace
from typing import Any

import torch

import headrace as hr
from headrace.torch._transforms.arguments import per_channel, unexpected
from headrace.torch._transforms.crops import center_crop
from headrace.torch._transforms.recognition import entry_for
from headrace.torch._transforms.refusal import ON_THE_BATCH, Refusal
from headrace.torch._transforms.resizes import resize
from headrace.torch._transforms.rules import rule
from headrace.torch._transforms.value import Value

_FLOATS = ("float16", "bfloat16", "float32", "float64")
# Those that hold every byte. PyTorch wraps where Headrace's cast clamps.
_WIDER_INTEGERS = ("int16", "int32", "int64")


@rule("PILToTensor", "timm.MaybePILToTensor")
def pil_to_tensor(value: Value, library: str) -> Value:
    if value.is_pillow:
        return replace(value, form="tensor")
    if library == "v1":
        raise Refusal("is given a tensor, and needs a Pillow image", "leave it out")
    return value


@rule("ToTensor", "timm.MaybeToTensor")
def to_tensor(value: Value, library: str) -> Value:
    tensor = pil_to_tensor(value, library)
    return _converted(tensor, torch.float32, scale=True) if value.is_pillow else tensor


@rule("timm.ToTensor")
def timm_to_tensor(value: Value, dtype: Any) -> Value:
    return _converted(pil_to_tensor(value, "v1"), dtype, scale=False)


@rule("v2.ToImage")
def to_image(value: Value) -> Value:
    return replace(value, form="image")


@rule("v2.ToPureTensor")
def to_pure_tensor(value: Value) -> Value:
    return value if value.is_pillow else replace(value, form="tensor")


@rule("ToPILImage")
def to_pillow(value: Value, mode: Any, library: str) -> Value:
    if value.is_pillow and library == "v2":
        return value
    if value.is_pillow:
        raise Refusal("is given a Pillow image already", "leave it out")
    if mode not in (None, "L" if value.channels == 1 else "RGB"):
        raise unexpected("mode", mode, "None")
    return replace(_converted(value, torch.uint8, scale=True), form="pillow")


@rule("v2.ToDtype")
def to_dtype(value: Value, dtype: Any, scale: Any) -> Value:
    if value.is_pillow:
        return value
    if isinstance(dtype, dict):
        try:
            dtype = entry_for(value.form, dtype)
        except KeyError:
            raise Refusal("has no dtype for the image", "give it one for 'others'") from None
    return value if dtype is None else _converted(value, dtype, scale=bool(scale))


@rule("ConvertImageDtype")
def convert_image_dtype(value: Value, dtype: Any, library: str) -> Value:
    if library == "v1" and value.is_pillow:
        raise Refusal("is given a Pillow image, and needs a tensor", "put PILToTensor() before it")
    return value if value.is_pillow else _converted(value, dtype, scale=True)


@rule("Normalize")
def normalize(value: Value, mean: Any, std: Any, inplace: Any, library: str) -> Value:
    value.require_tensor()
    value.require_bytes_or_float32()
    if value.dtype == "uint8":
        raise Refusal(
            "is given bytes, and needs floats", "put ToDtype(torch.float32, scale=True) before it"
        )
    step = hr.Normalize(per_channel("mean", mean, value), per_channel("std", std, value))
    return replace(value.computed().then(step), form=value.form if library == "v2" else "tensor")


@rule("v1.ObjectDetection")
def detection_preset(value: Value) -> Value:
    return _converted(replace(value, form="tensor"), torch.float32, scale=True)


@rule("v1.SemanticSegmentation")
def segmentation_preset(
    value: Value, resize_size: Any, mean: Any, std: Any, interpolation: Any, antialias: Any
) -> Value:
    if isinstance(resize_size, list):
        value = resize(value, resize_size, interpolation, None, antialias, "v1")
    return normalize(detection_preset(value), mean, std, inplace=False, library="v1")


@rule("v1.ImageClassification")
def classification_preset(
    value: Value,
    crop_size: Any,
    resize_size: Any,
    mean: Any,
    std: Any,
    interpolation: Any,
    antialias: Any,
) -> Value:
    value = center_crop(resize(value, resize_size, interpolation, None, antialias, "v1"), crop_size)
    return normalize(detection_preset(value), mean, std, inplace=False, library="v1")


def _converted(value: Value, dtype: Any, *, scale: bool) -> Value:
    if not isinstance(dtype, torch.dtype):
        raise unexpected("dtype", dtype, "one of PyTorch's types")
    wanted = str(dtype).removeprefix("torch.")
    if wanted == value.dtype:
        return value
    if value.dtype == "uint8" and wanted in _FLOATS and scale:
        return _converted(replace(value, dtype="float32", is_deferred=True), dtype, scale=True)
    if value.is_deferred and wanted == "uint8" and scale:
        return replace(value, dtype="uint8", is_deferred=False)
    if value.dtype == "uint8" and wanted == "float32":
        # Not a cast: after one, `normalize` would refuse means below 1, which torchvision takes.
        return replace(value.then(hr.ScaleAndShift(1, 0)), dtype=wanted)
    widens_bytes = value.dtype == "uint8" and wanted in _FLOATS + _WIDER_INTEGERS and not scale
    if widens_bytes or (value.dtype in _FLOATS and wanted in _FLOATS):
        return replace(value.computed().then(hr.Cast(wanted)), dtype=wanted)
    raise Refusal(
        f"converts {value.dtype} to {wanted} otherwise than Headrace's cast", ON_THE_BATCH
    )
