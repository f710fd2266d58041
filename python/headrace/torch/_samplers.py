"""What can be told of a sampler from outside."""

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


def told_epoch(loader: Any) -> int | None:
    """What `set_epoch` has last told the loader's sampler, if that can be seen."""
    for sampler in [*chain(outermost(loader)), loader.sampler]:
        listener = getattr(sampler, "set_epoch", None)
        epoch = getattr(listener if isinstance(listener, _EpochNote) else sampler, "epoch", None)
        if listener is not None and isinstance(epoch, int):
            return epoch
    return None


def tell_epoch(loader: Any, epoch: int) -> None:
    samplers = [*chain(outermost(loader)), loader.sampler]
    listeners = (sampler.set_epoch for sampler in samplers if hasattr(sampler, "set_epoch"))
    next(listeners, _EpochNote())(epoch)


class _EpochNote:
    """A `set_epoch` that only remembers."""

    epoch = 0

    def __call__(self, epoch: int) -> None:
        self.epoch = epoch


class _Holder:
    """Stands for a list or a range, which takes no attributes."""

    def __init__(self, sampler: Any) -> None:
        self.sampler, self.set_epoch = sampler, _EpochNote()

    def __iter__(self) -> Iterator[Any]:
        return iter(self.sampler)

    def __len__(self) -> int:
        return len(self.sampler)


def let_hear_epoch(loader: Any) -> None:
    """Lightning tells only a sampler which epoch begins, and a resumed loader must know.

    An epoch that Lightning cut short would otherwise be finished in place of the next.
    """
    if hasattr(loader.sampler, "set_epoch"):
        return
    if hasattr(loader.sampler, "__dict__"):
        loader.sampler.__dict__["set_epoch"] = _EpochNote()
    elif loader.batch_sampler is not None:
        loader.batch_sampler.sampler = _Holder(loader.sampler)


def leave_epoch_to_dataset(loader: Any) -> None:
    """accelerate tells a data set the epoch only if the sampler does not listen."""
    for sampler in chain(outermost(loader)) if hasattr(loader.dataset, "set_epoch") else ():
        if isinstance(getattr(sampler, "set_epoch", None), _EpochNote):
            del sampler.set_epoch
