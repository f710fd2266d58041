"""Tells which of a library's classes a transform is, and that nothing else decides what it does."""

import sys
from collections.abc import Mapping
from typing import Any

import torch

from headrace.torch._transforms.refusal import Refusal
from headrace.torch._transforms.value import Form

# The first prefix that matches a class's module gives its library.
_LIBRARIES = {
    "torchvision.transforms.v2.": "v2",
    "torchvision.transforms.": "v1",
    "timm.data.": "timm",
    "torch.nn.modules.": "nn",
}
_METHODS = ("__call__", "forward", "transform", "make_params", "get_params")
_HOOKS = ("_forward_hooks", "_forward_pre_hooks")
_MODULE_ATTRIBUTES = frozenset(vars(torch.nn.Module()))
_CLASS_OF_FORM = {
    "pillow": ("PIL.Image", "Image"),
    "tensor": ("torch", "Tensor"),
    "image": ("torchvision.tv_tensors", "Image"),
}


def key_of(kind: type) -> str | None:
    """A name such as "v2.Resize", if `kind` is that very class."""
    if getattr(sys.modules.get(kind.__module__), kind.__name__, None) is not kind:
        return None
    for prefix, library in _LIBRARIES.items():
        if kind.__module__.startswith(prefix):
            return f"{library}.{kind.__name__}"
    return None


def attributes_of(transform: object, form: Form) -> dict[str, Any]:
    """The settings of a library's transform, as it applies them to an image of that form."""
    _require_own_code(transform)
    attributes = dict(vars(transform))
    if isinstance(transform, torch.nn.Module):
        attributes = {name: attributes[name] for name in attributes.keys() - _MODULE_ATTRIBUTES}
        attributes |= transform._parameters | transform._buffers
        if type(transform) is torch.nn.Sequential:
            attributes["transforms"] = list(transform)
        else:
            attributes |= transform._modules
    _resolve_derived(transform, attributes, form)
    return attributes


def require_attributes(attributes: Mapping[str, Any], expected: set[str]) -> None:
    """Another version of a library may have an option that a rule would overlook."""
    advice = "use the class of torchvision 0.28 or timm 1.0, and set no attributes on it"
    if unknown := sorted(attributes.keys() - expected):
        raise Refusal(f"has the attribute '{unknown[0]}', which Headrace does not know", advice)
    if missing := sorted(expected - attributes.keys()):
        raise Refusal(f"lacks the attribute '{missing[0]}'", advice)


def entry_for(form: Form, by_class: Mapping[Any, Any]) -> Any:
    """Looks an image up in one of v2's dictionaries by type. Raises `KeyError` if it has none."""
    module, name = _CLASS_OF_FORM[form]
    kind = getattr(sys.modules.get(module), name, None)
    return by_class[kind] if kind in by_class else by_class["others"]


def _require_own_code(transform: object) -> None:
    for name in _METHODS:
        method = getattr(type(transform), name, None)
        # Not `__module__`, which a wrapper may copy from the function that it wraps.
        package = getattr(method, "__globals__", {}).get("__name__", "").partition(".")[0]
        is_patched = method is not None and package not in ("torch", "torchvision", "timm")
        if is_patched or name in vars(transform):
            raise Refusal(f"has had its {name} replaced", "use the library's own")
    if isinstance(transform, torch.nn.Module):
        for hooks in _HOOKS:
            if getattr(transform, hooks) or getattr(torch.nn.modules.module, f"_global{hooks}"):
                raise Refusal("has forward hooks", "remove them")


def _resolve_derived(transform: Any, attributes: dict[str, Any], form: Form) -> None:
    """Some classes work from a copy of an argument, which a later assignment does not reach."""
    if isinstance(attributes.get("_fill"), dict):
        try:
            attributes["fill"] = entry_for(form, attributes.pop("_fill"))
        except KeyError:
            attributes["fill"] = None
    stale = "build it anew with the arguments that you want"
    if "_log_ratio" in attributes and "ratio" in attributes:
        logarithms = torch.log(torch.tensor(attributes["ratio"]))
        if attributes.pop("_log_ratio").tolist() != logarithms.tolist():
            raise Refusal("has had its ratio changed", stale)
    if "policy" in attributes and hasattr(transform, "_get_policies"):
        policies = attributes.pop("policies", None) or attributes.pop("_policies", None)
        if policies != transform._get_policies(attributes["policy"]):
            raise Refusal("has had its policies changed", stale)
