"""Finds the rule for a transform, and hands it the transform's attributes."""

import inspect
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import torch

import headrace as hr
from headrace.torch._transforms.refusal import NotConvertible, Refusal
from headrace.torch._transforms.value import Value

Rule = Callable[..., Value]
_Rule = TypeVar("_Rule", bound=Rule)

# By "LIBRARY.Class". The first prefix of a class's module that matches gives its library.
_RULES: dict[str, Rule] = {}
_LIBRARIES = {
    "torchvision.transforms.v2.": "v2",
    "torchvision.transforms.": "v1",
    "timm.data.": "timm",
    "torch.nn.modules.": "nn",
}
_MODULE_ATTRIBUTES = frozenset(vars(torch.nn.Module()))


def rule(*names: str) -> Callable[[_Rule], _Rule]:
    """Registers the rule for classes such as "v2.Resize". A bare name means v1's and v2's."""

    def register(function: _Rule) -> _Rule:
        for name in names:
            for key in [name] if "." in name else [f"v1.{name}", f"v2.{name}"]:
                _RULES[key] = function
        return function

    return register


def apply(transform: object, value: Value) -> Value:
    """What `transform` makes of `value`."""
    kind = type(transform)
    try:
        function = _RULES.get(_key_of(kind))
        if function is None:
            raise Refusal("has no native equal", "leave it out")
        attributes: dict[str, Any] = {
            name: content
            for name, content in vars(transform).items()
            if name not in _MODULE_ATTRIBUTES and name != "_log_ratio"
        }
        if set(attributes) != set(list(inspect.signature(function).parameters)[1:]):
            raise Refusal("has other attributes than expected", "use another version")
        return function(value, **attributes)
    except Refusal as refusal:
        raise NotConvertible(f"{kind.__name__} {refusal.predicate}", refusal.advice) from None
    except NotConvertible:
        raise
    except hr.UsageError as error:
        raise NotConvertible(f"{kind.__name__}: {error}", "change that argument") from None


def _key_of(kind: type) -> str:
    if getattr(sys.modules.get(kind.__module__), kind.__name__, None) is kind:
        for prefix, library in _LIBRARIES.items():
            if kind.__module__.startswith(prefix):
                return f"{library}.{kind.__name__}"
    return ""
