"""What a script holds of a loop in a sampler's order."""

import weakref
from collections.abc import Callable, Iterator
from typing import Any

import torch

import headrace as hr
from headrace._other_loaders import examples_in
from headrace.torch._engine import TimedOut
from headrace.torch._sampler_order import Place, SamplerOrder
from headrace.torch._tensors import OnDevice


class SamplerLoop(Iterator[Any]):
    """Counts the batches that the script has had, which are fewer than those that were made."""

    _batches: Iterator[Any] | None = None
    _failures = 0

    def __init__(self, begin: Callable[[], Any], order: SamplerOrder, device: Any) -> None:
        self._begin, self._order, self._device = begin, order, device
        # Lightning begins a resumed loop before it tells the sampler which epoch it is.
        if not order.was_loaded:
            self._start()

    def _start(self) -> Iterator[Any]:
        batches = self._begin()
        self._iterator = batches._batches
        self._place: Place = self._order.latest or Place()
        self._batches = batches if self._device is None else OnDevice(batches, self._device)
        return self._batches

    def __len__(self) -> int:
        if self._batches is None:
            self._start()
        return len(self._iterator)

    def __getattr__(self, name: str) -> Any:
        """Those of PyTorch's iterator, such as `_shutdown_workers`."""
        return getattr(vars(self).get("_iterator"), name)

    def __next__(self) -> Any:
        try:
            batch = next(self._start() if self._batches is None else self._batches)
        except StopIteration:
            self._place.length = self._place.batches
            raise
        except TimedOut:
            raise
        except Exception:
            self._failures += 1
            raise
        # A state that is saved just after an error is still before the batch that failed.
        self._place.batches += 1 + self._failures
        self._failures = 0
        self._order.latest = self._place
        return batch


class Watcher:
    """Times a loader's loops from outside, for when its engine is in no process or in many."""

    def __init__(self) -> None:
        self._profiled: hr.Profiled[Any] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Watcher, ()

    def of(self, loader: Any) -> hr.Profiled[Any]:
        if self._profiled is None:
            count = _collated_examples if loader._collates_as_usual() else None
            # In a cycle, the loader's persistent workers would outlive its use.
            self._profiled = hr.Profiled(weakref.proxy(loader), examples=count)
        return self._profiled


def _collated_examples(batch: Any) -> int:
    """Every tensor from `default_collate` has a row for each example, so the first is enough."""
    first = batch[0] if type(batch) is list and batch else batch
    return int(first.shape[0]) if type(first) is torch.Tensor else examples_in(batch, None)
