"""timm's RandAugment, whose text is put together again from its operations."""

import math
import sys
from typing import Any

import headrace as hr
from headrace.torch._transforms.arguments import chance, items, number, unexpected, whole
from headrace.torch._transforms.containers import one_of
from headrace.torch._transforms.recognition import attributes_of, key_of, require_attributes
from headrace.torch._transforms.refusal import WHILE_PILLOW, Refusal
from headrace.torch._transforms.rules import rule
from headrace.torch._transforms.value import Value
from headrace.torch._transforms.warps import warp_options

# The native policy draws among the first and the second, which with "inc" all grow with the
# magnitude and have "Increasing" after their names.
_WARPS = ["Rotate", "ShearX", "ShearY", "TranslateXRel", "TranslateYRel"]
_OF_ONE_FORM = [*_WARPS, "AutoContrast", "Equalize", "Invert", "SolarizeAdd"]
_OF_TWO_FORMS = ["Brightness", "Color", "Contrast", "Posterize", "Sharpness", "Solarize"]

_SETTINGS = {"prob", "magnitude", "magnitude_std", "magnitude_max", "hparams", "kwargs"}
# These reach an operation through its other attributes, or concern operations that are not drawn.
_SPENT_HPARAMS = {"img_mean", "interpolation", "magnitude_max", "magnitude_std", "translate_const"}
_SHIFT_SHARE = 0.45
# In the text, a deviation above this stands for a uniform draw.
_MOST_DEVIATION = 100

_USE_TEXT = "build it from a text such as 'rand-m9-mstd0.5-inc1', with no choice of transforms"


@rule("timm.RandAugment")
def rand_augment(value: Value, ops: Any, num_layers: Any, choice_weights: Any) -> Value:
    if not value.is_pillow:
        raise Refusal("is given a tensor, and needs a Pillow image", WHILE_PILLOW)
    if choice_weights is not None:
        raise Refusal("draws its operations with weights", _USE_TEXT)
    names, settings = _read_operations(ops)
    text = _text(names, settings)
    require_attributes(settings["kwargs"], {"fillcolor", "resample"})
    fill, resample = settings["kwargs"]["fillcolor"], settings["kwargs"]["resample"]
    # Pillow does not repeat one number for each channel.
    levels = [whole("img_mean", level) for level in items("img_mean", fill, value.channels)]

    def augmented(image: Value, text: str, interpolation: Any) -> Value:
        _, options = warp_options(image, interpolation, levels, "timm")
        return image.then(hr.RandAugment(text, **options))

    layers = whole("num_layers", num_layers)
    if not isinstance(resample, list | tuple):
        return augmented(value, text if layers == 2 else f"{text}-n{layers}", resample)
    # Each operation draws a filter of its own.
    for _ in range(layers):
        value = one_of(value, [augmented(value, f"{text}-n1", each) for each in resample])
    return value


def _read_operations(operations: Any) -> tuple[list[str], dict[str, Any]]:
    """The names of the operations, and the settings that they all have."""
    is_list = isinstance(operations, list | tuple) and len(operations) > 0
    if not is_list or any(key_of(type(each)) != "timm.AugmentOp" for each in operations):
        raise Refusal("has operations that are not timm's", _USE_TEXT)
    module = sys.modules[type(operations[0]).__module__]
    names, settings = [], []
    for operation in operations:
        attributes = attributes_of(operation, "pillow")
        require_attributes(attributes, {"name", "aug_fn", "level_fn", *_SETTINGS})
        name = attributes.pop("name")
        for function, table in (("aug_fn", "NAME_TO_OP"), ("level_fn", "LEVEL_TO_ARG")):
            if attributes.pop(function) is not getattr(module, table, {}).get(name):
                raise Refusal(f"has had the {function} of its {name} replaced", _USE_TEXT)
        names.append(name)
        settings.append(attributes)
    if any(each != settings[0] for each in settings):
        raise Refusal("has operations with different settings", _USE_TEXT)
    return names, settings[0]


def _text(names: list[str], settings: dict[str, Any]) -> str:
    """timm's text for one such operation, without their number."""
    hparams = {"translate_pct": _SHIFT_SHARE, **settings["hparams"]}
    require_attributes(
        {key: hparams[key] for key in hparams.keys() - _SPENT_HPARAMS}, {"translate_pct"}
    )
    if hparams["translate_pct"] != _SHIFT_SHARE:
        raise unexpected("translate_pct", hparams["translate_pct"], str(_SHIFT_SHARE))
    keys = {"m": number("magnitude", settings["magnitude"])}
    if settings["magnitude_std"] == math.inf:
        keys["mstd"] = _MOST_DEVIATION + 1
    elif (deviation := number("magnitude_std", settings["magnitude_std"])) > _MOST_DEVIATION:
        raise unexpected("magnitude_std", deviation, f"infinite, or at most {_MOST_DEVIATION}")
    elif deviation > 0:
        keys["mstd"] = deviation
    if settings["magnitude_max"]:
        keys["mmax"] = number("magnitude_max", settings["magnitude_max"])
    if (probability := chance(settings["prob"])) != 0.5:
        keys["p"] = probability
    if sorted(names) == sorted(_OF_ONE_FORM + [f"{name}Increasing" for name in _OF_TWO_FORMS]):
        keys["inc"] = 1
    elif sorted(names) != sorted(_OF_ONE_FORM + _OF_TWO_FORMS):
        raise Refusal("draws among other operations than the usual fifteen", _USE_TEXT)
    return "-".join(["rand", *(f"{key}{amount:.15g}" for key, amount in keys.items())])
