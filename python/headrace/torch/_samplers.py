"""What can be told of a sampler from outside."""

import functools
from collections.abc import Iterator
from typing import Any

import torch

# Their samplers settle an epoch's order as it begins, or only pass on another sampler's.
_SETTLED = ("torch.utils.data.", "accelerate.", "lightning", "pytorch_lightning.", "headrace.")


def outermost(loader: Any) -> Any:
    """What gives a loader the indices of each item."""
    return loader.sampler if loader.batch_sampler is None else loader.batch_sampler


def chain(sampler: Any) -> Iterator[Any]:
    """A sampler or a batch sampler, and then each that it wraps."""
    for _ in range(16):  # One might name itself.
        if sampler is None:
            return
        yield sampler
        # Lightning's wrappers keep theirs under the last two names.
        holders = (sampler, getattr(sampler, "dataset", None))
        inner = (
            getattr(holder, "__dict__", {}).get(name)
            for holder in holders
            for name in ("batch_sampler", "sampler", "_batch_sampler", "_sampler")
        )
        sampler = next((each for each in inner if each is not None), None)


def is_settled(sampler: Any) -> bool:
    """Whether it is known not to react to the training, so that it may be read far ahead."""
    return all(
        type(each) in (list, range, tuple) or type(each).__module__.startswith(_SETTLED)
        for each in chain(sampler)
    )


def generators(sampler: Any) -> list[Any]:
    """All of PyTorch's that it may draw from."""
    own = (getattr(each, "generator", None) for each in chain(sampler))
    return [torch.default_generator, *(each for each in own if isinstance(each, torch.Generator))]


def told_epoch(sampler: Any) -> int | None:
    epochs = (getattr(each, "epoch", None) for each in chain(sampler))
    return next((epoch for epoch in epochs if isinstance(epoch, int)), None)


def tell_epoch(sampler: Any, epoch: int) -> None:
    listener = next((each for each in chain(sampler) if hasattr(each, "set_epoch")), None)
    if listener is not None:
        listener.set_epoch(epoch)


def let_hear_epoch(sampler: Any, dataset: Any) -> None:
    """Lightning tells only a sampler which epoch begins, and a resumed loader must know.

    An epoch that Lightning cut short would otherwise be finished in place of the next. accelerate
    tells either the sampler or the data set, so one that listens keeps the news.
    """
    is_pytorchs = type(sampler).__module__ == "torch.utils.data.sampler"
    if is_pytorchs and not hasattr(sampler, "set_epoch") and not hasattr(dataset, "set_epoch"):
        sampler.set_epoch = functools.partial(setattr, sampler, "epoch")
