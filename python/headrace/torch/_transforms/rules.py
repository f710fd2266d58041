"""Finds the rule for a transform, and hands it the transform's attributes."""

import inspect
from collections.abc import Callable
from typing import TypeVar

import headrace as hr
from headrace.torch._transforms.recognition import attributes_of, key_of, require_attributes
from headrace.torch._transforms.refusal import ON_THE_BATCH, NotConvertible, Refusal
from headrace.torch._transforms.value import Value

Rule = Callable[..., Value]
_Rule = TypeVar("_Rule", bound=Rule)

_RULES: dict[str, Rule] = {}

# The others of v1 and timm give a `tv_tensors.Image` back or a plain tensor, as their draws fall.
_MAY_TAKE_AN_IMAGE = {
    "v1.Compose",
    "v1.Normalize",
    "v1.RandomApply",
    "v1.RandomChoice",
    "v1.RandomOrder",
    "timm.MaybePILToTensor",
    "timm.MaybeToTensor",
}

_OWN_CODE = (
    "is code of your own, which Headrace cannot see into",
    "write it with torchvision's transforms, or apply it to each batch in the training loop",
)
_SEVERAL_IMAGES = ("gives several images", "use Headrace's five_crop or ten_crop on its data sets")

# What to say of the classes that come near to a native transformer, by name.
_NEAR_MISSES = {
    "AugMixAugment": ("is timm's AugMix, which Headrace lacks", "use a 'rand-...' policy"),
    "AutoAugment": ("is timm's, whose strengths Headrace lacks", "use torchvision's AutoAugment"),
    "ElasticTransform": (
        "fills the edges, where Headrace's elastic_distortion reflects the image",
        ON_THE_BATCH,
    ),
    "FiveCrop": _SEVERAL_IMAGES,
    "Lambda": _OWN_CODE,
    "RandomShortestSize": (
        "rounds its sides otherwise than Headrace's random_resize",
        "use RandomResize, or a RandomChoice of Resize",
    ),
    "ResizeKeepRatio": (
        "rounds its sides otherwise than Headrace's resize",
        "use crop_mode 'squash', or 'center' with a square size, and train_crop_mode 'rrc'",
    ),
    "TenCrop": _SEVERAL_IMAGES,
    "TrimBorder": ("has no native equal", "leave crop_border_pixels out"),
}


def rule(*names: str) -> Callable[[_Rule], _Rule]:
    """Registers the rule for classes such as "v2.Resize". A bare name means v1's and v2's.

    A rule takes a `Value` and gives the next. Its other parameters are the class's attributes, all
    of them, and may include `library`, which gets "v1", "v2", "timm" or "nn".
    """

    def register(function: _Rule) -> _Rule:
        for name in names:
            for key in [name] if "." in name else [f"v1.{name}", f"v2.{name}"]:
                _RULES[key] = function
        return function

    return register


def apply(transform: object, value: Value) -> Value:
    """What `transform` makes of `value`."""
    try:
        return _apply(transform, value)
    except Refusal as refusal:
        obstacle, advice = refusal.predicate, refusal.advice
    except NotConvertible:
        raise
    except hr.UsageError as error:
        obstacle, advice = f"does not fit Headrace's transformer ({error})", "change its arguments"
    except (AttributeError, RuntimeError, TypeError, ValueError) as error:
        # An attribute may hold anything, and PyTorch must still get its turn with the transform.
        obstacle, advice = f"has an attribute that cannot be read ({error!r})", "build it anew"
    is_named = inspect.isroutine(transform) or inspect.isclass(transform)
    name = getattr(transform if is_named else type(transform), "__name__", "a function")
    raise NotConvertible(f"{name} {obstacle}", advice)


def _apply(transform: object, value: Value) -> Value:
    key = key_of(type(transform))
    if key is None or key not in _RULES:
        raise Refusal(*_why_unknown(transform))
    library = key.partition(".")[0]
    if value.form == "image" and library in ("v1", "timm") and key not in _MAY_TAKE_AN_IMAGE:
        raise Refusal(
            "is not of v2, and is given a tv_tensors.Image",
            "use v2's transforms throughout, or put v2.ToPureTensor() before it",
        )
    _, *parameters = inspect.signature(_RULES[key]).parameters
    attributes = attributes_of(transform, value.form)
    require_attributes(attributes, set(parameters) - {"library"})
    if "library" in parameters:
        attributes["library"] = library
    return _RULES[key](value, **attributes)


def _why_unknown(transform: object) -> tuple[str, str]:
    kind = type(transform)
    if inspect.isclass(transform):
        return "is a class", "call it, to make a transform"
    if not callable(transform):
        return "is not a transform", "give one of torchvision's or timm's"
    if key_of(kind) is not None:
        return _NEAR_MISSES.get(kind.__name__, ("has no native equal", ON_THE_BATCH))
    for base in kind.__mro__:
        if key_of(base) in _RULES:
            return (
                f"is a subclass of {base.__name__}, and may differ",
                f"use {base.__name__} itself",
            )
    return _OWN_CODE
