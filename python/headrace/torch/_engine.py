"""The native loaders behind a `DataLoader`, and what a script gets of their batches."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import torch

import headrace as hr
from headrace._loader import _Loop
from headrace.torch._tensors import PinnedMemory, as_tensor, check_dtype


class Engine(hr.Loader):
    """A loader whose batches become tensors."""

    _argument_names: ClassVar[Mapping[str, str]] = {"workers": "num_workers"}

    def __init__(self, stream: hr.DataStream, pins: bool, options: Mapping[str, Any]) -> None:
        pinned = PinnedMemory() if pins and torch.cuda.is_available() else None
        if pinned is not None:
            self._allocate = pinned.allocate
        super().__init__(stream, **options)
        self._as_tensor = as_tensor if pinned is None else pinned.as_tensor
        self.process = os.getpid()

    def tensors(self, batch: hr.Batch, sources: Sequence[str]) -> tuple[Any, ...]:
        """A tensor for each source, or a list of them for a ragged one."""
        return tuple(
            [self._as_tensor(row) for row in source]
            if isinstance(source, hr.RaggedArray)
            else self._as_tensor(source)
            for source in (batch[name] for name in sources)
        )


class TimedOut(RuntimeError):
    """A batch has taken longer than the loader's `timeout`."""


class TimedLoop(_Loop):
    """An epoch that fails as PyTorch's does when a batch is late. A `timeout` of 0 is none."""

    def __next__(self) -> hr.Batch:
        try:
            return super().__next__()
        except hr.Cancelled:
            if not self._timeout:
                raise
            raise TimedOut(f"DataLoader timed out after {self._timeout} seconds") from None


@dataclass(frozen=True)
class Settings:
    """Headrace's own arguments of a `DataLoader`."""

    transform: hr.Pipeline
    seed: int | None
    shard: hr.Shard | None
    on_error: hr.OnError | None
    sources: Sequence[str] | None
    # Those of `hr.Loader` that were given.
    options: Mapping[str, Any]

    def stream_options(self) -> dict[str, Any]:
        return {"seed": 1 if self.seed is None else self.seed, "on_error": self.on_error or "fail"}

    def sources_of(self, schema: hr.Schema) -> tuple[str, ...]:
        """The members of each batch's tuple."""
        if self.sources is None:
            chosen = sorted(schema.sources, key=lambda source: source.name == "targets")
        else:
            names = [self.sources] if isinstance(self.sources, str) else self.sources
            chosen = [schema[name] for name in names]
        for source in chosen:
            check_dtype(source)
        return tuple(source.name for source in chosen)
