"""Makes the batches that a sampler asks for on the native engine."""

import collections
import hashlib
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

import headrace as hr
from headrace._datasets import rows_asked_for
from headrace.torch._compile import Compiled
from headrace.torch._engine import Engine, TimedLoop, TimedOut

Rows = NDArray[np.uint64]


@dataclass(frozen=True)
class Work:
    """What the engine makes of an index. `compiled` and `original` are torchvision's data set."""

    dataset: hr.Dataset
    pipeline: hr.Pipeline
    # Those of `hr.DataStream`.
    options: Mapping[str, Any]
    sources: Sequence[str]
    # False where the pipeline filters the examples, or groups them anew.
    keeps_batches: bool = True
    compiled: Compiled | None = None
    original: Any = None

    def is_like(self, other: "Work") -> bool:
        return self.dataset is other.dataset and str(self.pipeline) == str(other.pipeline)

    def stream(self, batch_size: int) -> hr.DataStream:
        if not self.keeps_batches:
            raise hr.UsageError(
                "DataLoader: `transform` regroups the examples, so the batches cannot be those of "
                "a sampler or go to a `collate_fn`; give one of Headrace's schemes as `sampler`"
            )
        # The original stands in for the engine, or raises its own error.
        options = {"on_error": "skip"} if self.original is not None else {}
        scheme = hr.RequestedScheme(batch_size)
        return hr.DataStream(self.dataset, scheme, **{**self.options, **options}) | self.pipeline


class Requests:
    """An engine, and the batches that it has been asked for and has not yet given."""

    def __init__(self, work: Work, start_engine: Callable[[hr.DataStream], Engine]) -> None:
        self.work = work
        self.engine: Engine | None = None
        self.waiting: collections.deque[tuple[Rows, int]] = collections.deque()
        self._start_engine = start_engine
        self._timeout = 0.0

    def can_serve(self, work: Work) -> bool:
        is_inherited = self.engine is not None and self.engine.process != os.getpid()
        return self.work.is_like(work) and not is_inherited

    def begin_epoch(self, timeout: float) -> None:
        self.waiting.clear()
        self._timeout = timeout
        if self.engine is not None:
            self._loop = TimedLoop(self.engine, self._timeout)

    def ask(self, indices: Any, seed: int) -> None:
        """Its draws follow `seed` and the indices, so ranks with one seed still draw their own."""
        rows = rows_asked_for(list(indices), len(self.work.dataset))
        digest = hashlib.blake2b(rows.tobytes(), digest_size=8, key=str(seed).encode()).digest()
        self.waiting.append((rows, int.from_bytes(digest, "little")))
        if self.engine is not None and len(rows) <= self.engine.stream.batch_size:
            self.engine.request(*self.waiting[-1])
            return
        # Batches that differ in size get room to grow, so that this is rare.
        most = max(len(rows), 1) if self.engine is None else len(rows) + len(rows) // 2
        self.engine = self._start_engine(self.work.stream(most))
        self._loop = TimedLoop(self.engine, self._timeout)
        for request in self.waiting:
            self.engine.request(*request)

    def take_batch(self) -> Any:
        """The oldest, as PyTorch's `default_collate` would make it."""
        rows, draws, batch, tensors = self._take()
        if self.work.compiled is None:
            return tensors
        if batch.size == len(rows) and not isinstance(tensors[0], list):
            return list(tensors)
        return torch.utils.data.default_collate(self._examples(rows, draws, batch, tensors))

    def take_examples(self) -> list[Any]:
        """The oldest batch, as the data set would give its examples."""
        return self._examples(*self._take())

    def _take(self) -> tuple[Rows, int, hr.Batch, tuple[Any, ...]]:
        assert self.engine is not None
        rows, draws = self.waiting.popleft()
        try:
            batch = next(self._loop)
        except (KeyboardInterrupt, TimedOut):
            self.waiting.appendleft((rows, draws))  # The engine still has it.
            raise
        return rows, draws, batch, self.engine.tensors(batch, self.work.sources)

    def _examples(self, rows: Rows, draws: int, batch: hr.Batch, tensors: Any) -> list[Any]:
        work = self.work
        if work.compiled is None:
            return list(zip(*tensors, strict=True))
        made = [_example(work.compiled, *each) for each in zip(*tensors, strict=True)]
        if work.original is None or len(made) == len(rows):
            return made
        rest, keys = iter(made), set(batch.example_keys())
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(draws)
            places = rows.tolist()
            return [next(rest) if work.dataset.key(i) in keys else work.original[i] for i in places]


def _example(compiled: Compiled, image: Any, label: Any) -> tuple[Any, Any]:
    if compiled.translation.gives == "image":
        from torchvision import tv_tensors

        image = tv_tensors.Image(image)
    change = compiled.target_transform
    return image, int(label) if change is None else change(int(label))


class Engines:
    """Keeps a loader's engine from one loop for the next, with all that it has cached."""

    def __init__(self) -> None:
        self._spare: Requests | None = None
        self.latest: Requests | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Engines, ()

    def take(self, work: Work, start_engine: Callable[[hr.DataStream], Engine]) -> Requests:
        spare, self._spare = self._spare, None
        self.latest = spare if spare and spare.can_serve(work) else Requests(work, start_engine)
        self.latest.work = work
        return self.latest

    def give_back(self, requests: Requests) -> None:
        self._spare = self._spare or requests
