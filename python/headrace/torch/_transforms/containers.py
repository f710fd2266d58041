"""The transforms that hold others."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch

import headrace as hr
from headrace.torch._transforms.arguments import chance, items, number
from headrace.torch._transforms.refusal import Refusal
from headrace.torch._transforms.rules import apply, rule
from headrace.torch._transforms.value import Value

# Each order is a branch, and five transforms have 120.
_MOST_IN_RANDOM_ORDER = 4


@rule("Compose", "nn.Sequential")
def compose(value: Value, transforms: Any) -> Value:
    for transform in _members(transforms):
        value = apply(transform, value)
    return value


@rule("v2.Identity", "nn.Identity")
def identity(value: Value) -> Value:
    return value


@rule("RandomApply")
def random_apply(value: Value, transforms: Any, p: Any) -> Value:
    return sometimes(value, chance(p), compose(value, transforms))


@rule("RandomChoice")
def random_choice(value: Value, transforms: Any, p: Any) -> Value:
    results = [apply(transform, value) for transform in _members(transforms)]
    weights = [] if p is None else [number("p", each) for each in items("p", p, len(results))]
    return one_of(value, results, weights)


@rule("RandomOrder")
def random_order(value: Value, transforms: Any) -> Value:
    members = _members(transforms)
    if len(members) > _MOST_IN_RANDOM_ORDER:
        raise Refusal(
            f"has {len(members)} transforms",
            f"give it at most {_MOST_IN_RANDOM_ORDER}, and the others to a Compose",
        )
    return one_of(value, [compose(value, order) for order in itertools.permutations(members)])


def sometimes(value: Value, probability: float, result: Value) -> Value:
    """`result`, which was made from `value`, with that probability, and otherwise `value`."""
    if probability in (0, 1):
        return result if probability == 1 else value
    return one_of(value, [result, value], [probability, 1 - probability])


def one_of(value: Value, results: Sequence[Value], weights: Sequence[float] = ()) -> Value:
    """One of `results`, which were all made from `value`, drawn for each example."""
    if not results:
        raise Refusal("has no transforms", "leave it out")
    if len({(result.form, result.dtype, result.channels) for result in results}) > 1:
        raise Refusal(
            "gives images whose type or channels depend on its draw",
            "change those before it or after it",
        )
    if not all(result.is_deferred for result in results):
        results = [result.computed() for result in results]
    added = [result.steps[len(value.steps) :] for result in results]
    branches = [hr.Pipeline(steps) for steps in added]
    if len(branches) == 1 or not any(added):
        return results[0]
    if len(weights) == 2 and sum(weights) == 1 and not added[1]:
        chosen = value.then(hr.Sometimes(weights[0], branches[0]))
    else:
        are_equal = len(set(weights)) == 1 and weights[0] > 0
        chosen = value.then(hr.OneOf(*branches, weights=() if are_equal else weights))
    heights, widths = zip(*(result.least_size for result in results), strict=True)
    merged = replace(results[0], stream=chosen.stream, steps=chosen.steps)
    return merged.at_least(min(heights), min(widths))


def _members(transforms: Any) -> list[object]:
    if type(transforms) not in (list, tuple, torch.nn.ModuleList, torch.nn.Sequential):
        raise Refusal(f"holds a {type(transforms).__name__}", "give it a list of transforms")
    return list(transforms)
