"""Tensors over the engine's buffers, in pinned memory if wanted, and their way to a device."""

import collections
import threading
import weakref
from collections.abc import Iterator
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils._pytree import tree_map

import headrace as hr

Item = TypeVar("Item")


def as_tensor(array: NDArray[Any]) -> Any:
    if array.dtype == hr.bfloat16:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def check_dtype(source: hr.SourceSpec) -> None:
    try:
        as_tensor(np.empty(0, source.dtype))
    except TypeError:
        raise hr.UsageError(
            f"DataLoader: the source {source.name!r} is {source.dtype}, which this PyTorch lacks; "
            "put a Cast in `transform`"
        ) from None


class PinnedMemory:
    """Has the workers write their batches into blocks of PyTorch's pinned memory.

    A batch's tensors are views of the block's own tensor. Only so does PyTorch know not to reuse
    the block while a copy with `non_blocking=True` is still reading it.
    """

    def __init__(self) -> None:
        # Another thread would otherwise start CUDA on the first GPU.
        self._device = torch.cuda.current_device()
        self._blocks: weakref.WeakValueDictionary[int, NDArray[np.uint8]]
        self._blocks = weakref.WeakValueDictionary()
        self._lock = threading.Lock()

    def allocate(self, size: int) -> dict[str, NDArray[np.uint8]]:
        with torch.cuda.device(self._device):
            block: NDArray[np.uint8] = torch.empty(size, dtype=torch.uint8, pin_memory=True).numpy()
        with self._lock:
            self._blocks[block.ctypes.data] = block
        return {"block": block}

    def as_tensor(self, array: NDArray[Any]) -> Any:
        plain = as_tensor(array)
        with self._lock:
            blocks = list(self._blocks.items())
        for start, block in blocks:
            offset = array.ctypes.data - start
            if 0 <= offset < block.nbytes:
                owner: Any = block.base
                return owner[offset : offset + array.nbytes].view(plain.dtype).view(plain.shape)
        return plain.pin_memory()  # A ragged source, or one that a step on batches has copied.


class OnDevice(Iterator[Item]):
    """Gives each item with its tensors on the device, where the next one is already on its way.

    An error comes in its item's turn, and the loop can go on after it if that of `items` can.
    """

    def __init__(self, items: Iterator[Item], device: Any) -> None:
        self._items = items
        self._copier = _Copier(torch.device(device))
        self._copying: collections.deque[tuple[Item, Any]] = collections.deque()
        # What comes after those.
        self._errors: list[Exception] = []

    def __next__(self) -> Item:
        while len(self._copying) < 2 and not self._errors:
            try:
                self._copying.append(self._copier.start(next(self._items)))
            except StopIteration:
                self._errors.append(StopIteration())  # A new one refers to no frame.
            except Exception as error:
                self._errors.append(error)
        if not self._copying:
            raise self._errors.pop()
        return self._copier.finish(*self._copying.popleft())


class _Copier:
    """On CUDA, it copies on a stream of its own, beside the step that the GPU is running."""

    def __init__(self, device: Any) -> None:
        self._device = device
        self._stream = torch.cuda.Stream(device) if device.type == "cuda" else None

    def start(self, item: Item) -> tuple[Item, Any]:
        if self._stream is None:
            return tree_map(self._copy, item), None
        with torch.cuda.stream(self._stream):
            return tree_map(self._copy, item), self._stream.record_event()

    def finish(self, item: Item, copied: Any) -> Item:
        if self._stream is not None:
            user = torch.cuda.current_stream(self._stream.device)
            user.wait_event(copied)
            # Or their memory could serve the next copy while the step still reads it.
            tree_map(lambda value: torch.is_tensor(value) and value.record_stream(user), item)
        return item

    def _copy(self, value: Any) -> Any:
        is_async = self._stream is not None
        return value.to(self._device, non_blocking=is_async) if torch.is_tensor(value) else value
