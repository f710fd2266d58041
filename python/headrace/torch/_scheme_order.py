"""Loops in the order of one of Headrace's schemes, which each rank takes its own share of."""

import itertools
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import torch

import headrace as hr
from headrace._stream import rearranged
from headrace.torch._engine import Engine, TimedLoop
from headrace.torch._tensors import OnDevice

STATE_FORMAT = "headrace loader state"


def distributed_shard(
    remainder: Literal["keep", "pad", "drop", "allow_empty"] = "keep",
) -> hr.Shard:
    """This process's share in `torch.distributed`, or everything if that is not in use.

    >>> from headrace.torch import distributed_shard
    >>> data = hr.open("dogs-vs-cats/train")
    >>> stream = hr.DataStream(data, hr.ShuffledScheme(64), shard=distributed_shard("pad"))

    Under `torchrun`, it is known before the process group starts. `remainder` is as for `Shard`.
    """
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        rank, count = torch.distributed.get_rank(), torch.distributed.get_world_size()
    elif "RANK" in os.environ and "WORLD_SIZE" in os.environ:
        rank, count = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    else:
        rank, count = 0, 1
    return hr.Shard(rank, count, remainder=remainder)


class SchemeOrder:
    """A stream's epochs, and the place in them.

    Unless it `has_fixed_shard`, each loop takes the share that this process has by then. If it
    `takes_saved_seed`, a state that is loaded brings its own seed.
    """

    def __init__(
        self, stream: hr.DataStream, *, has_fixed_shard: bool, takes_saved_seed: bool = False
    ) -> None:
        self._stream = stream
        self.has_fixed_shard = has_fixed_shard or stream.is_sequential
        self._takes_saved_seed = takes_saved_seed
        self.next_epoch = 0
        # Those before a loaded state, where the framework's count leaves them out.
        self._epochs_unheard = 0
        # A state that the next loop starts from.
        self._saved: dict[str, Any] | None = None
        # For the next loop, and for the last batch. They differ only where loops overlap.
        self._idle: Engine | None = None
        self.latest: Engine | None = None
        # While `latest` is a batch ahead of the loop, the state that the loop is at.
        self._state_behind: str | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_idle": None, "latest": None, "_state_behind": None}

    @property
    def stream_as_given(self) -> hr.DataStream:
        """For what does not depend on the share."""
        return self._stream

    @property
    def stream(self) -> hr.DataStream:
        """This rank's."""
        if not self.has_fixed_shard:
            shard = distributed_shard(self._stream.shard.remainder)
            if shard != self._stream.shard:
                self._stream = rearranged(self._stream, shard=shard)
        return self._stream

    def unsharded(self) -> "SchemeOrder":
        """All of each epoch, for a framework that deals out the batches itself."""
        if self._stream.is_sequential or (self.has_fixed_shard and self._stream.shard.count > 1):
            raise hr.UsageError(
                "DataLoader: accelerate gives each process its share, so the loader needs a "
                "length and no `shard`; leave that out, or do not prepare this loader"
            )
        return SchemeOrder(rearranged(self._stream, shard=hr.Shard()), has_fixed_shard=True)

    def set_epoch(self, epoch: int) -> None:
        """A state that was loaded for that very epoch keeps its place."""
        if epoch != self.next_epoch:
            self.next_epoch, self._saved = epoch, None
        self._state_behind, self._epochs_unheard = None, 0

    def hear_epoch(self, epoch: int) -> None:
        """From a framework. Fabric and accelerate count from 0 again after a state is loaded."""
        unheard = self._epochs_unheard if self._saved is None else max(self.next_epoch - epoch, 0)
        self.set_epoch(epoch + unheard)
        self._epochs_unheard = unheard

    def begin_epoch(self) -> int:
        self.next_epoch, self._saved = self.next_epoch + 1, None
        return self.next_epoch - 1

    def loop(self, loader: Any, sources: Sequence[str]) -> Iterator[tuple[Any, ...]]:
        engine = self.idle_engine(loader)
        self._idle = None
        self.begin_epoch()
        is_ahead = loader._device is not None and not engine.stream.is_sequential
        self._state_behind = engine.state() if is_ahead else None
        batches = TimedLoop(engine, loader.timeout)
        # The tuple of sources, and the state after it.
        items = ((engine.tensors(each, sources), is_ahead and engine.state()) for each in batches)
        try:
            for batch, state in (
                items if loader._device is None else OnDevice(items, loader._device)
            ):
                self.latest, self._state_behind = engine, state or None
                yield batch
        finally:
            self._idle = self._idle or engine

    def state(self, loader: Any) -> dict[str, Any]:
        engine = self.latest
        is_current = engine is not None and engine.process == os.getpid()
        if engine is None or not is_current or engine.next_epoch != self.next_epoch:
            engine, self._state_behind = self.idle_engine(loader), None
        state: dict[str, Any] = json.loads(self._state_behind or engine.state())
        return state

    def load(self, loader: Any, state: Mapping[str, Any], data: hr.Dataset | None = None) -> None:
        """`data` replaces the stream's. A state that is refused changes nothing."""
        saved, stream = dict(state), self.stream
        seed = str(saved.get("seed"))
        options = {"seed": int(seed)} if self._takes_saved_seed and seed.isdecimal() else {}
        if options or data is not None:
            stream = rearranged(stream, data, **options)
        if saved.get("version") == 1 and stream.shard.remainder == "keep":
            saved["kept_back"] = _kept_back_in_version_1(saved)
        engine = loader._engine_starter()(stream)
        engine.restore(json.dumps(saved))
        self._stream, self._idle, self.latest = stream, engine, engine
        self.next_epoch, self._saved, self._state_behind = engine.next_epoch, saved, None

    def idle_engine(self, loader: Any) -> Engine:
        """One that no loop is using, at the place where the next loop starts."""
        idle, stream = self._idle, self.stream
        fits = idle is not None and idle.stream is stream and idle.process == os.getpid()
        engine: Engine = idle if idle and fits else loader._engine_starter()(stream)
        if self._saved is not None:
            engine.restore(json.dumps(self._saved))
        elif not stream.is_sequential or engine.next_epoch != self.next_epoch:
            engine.set_epoch(self.next_epoch)
        self._idle = self.latest = engine
        return engine


def _kept_back_in_version_1(state: Mapping[str, Any]) -> int:
    """This loader kept examples back before a state could say so."""
    ranks, done = state.get("ranks", 1), state.get("examples", 0)
    left = state.get("examples_per_epoch", 0) - done
    has_spared = done > 0 and state.get("global_batch_size", 0) > ranks
    return int(ranks - left) if has_spared and 0 < left < ranks else 0


class SchemeSampler(torch.utils.data.DistributedSampler):  # type: ignore[misc]
    """The indices of this rank's share, as a loader's `sampler`.

    Its base tells Lightning that the loader is sharded already, and Lightning tells it the epoch.
    """

    def __init__(self, order: SchemeOrder) -> None:
        self.order = order

    def __iter__(self) -> Iterator[int]:
        return itertools.chain.from_iterable(self.batches())

    def batches(self) -> Iterator[list[int]]:
        stream, epoch = self.order.stream, self.order.begin_epoch()
        for batch in range(stream.batches_per_epoch):
            yield stream.indices(epoch, batch)

    def __len__(self) -> int:
        return self.order.stream.examples_per_epoch

    @property
    def epoch(self) -> int:
        return self.order.next_epoch

    @property
    def num_replicas(self) -> int:
        return self.order.stream.shard.count

    @property
    def rank(self) -> int:
        return self.order.stream.shard.rank

    def set_epoch(self, epoch: int) -> None:
        self.order.hear_epoch(epoch)


class SchemeBatches(torch.utils.data.BatchSampler):  # type: ignore[misc]
    """Keeps the scheme's own batches, of which every rank has as many.

    Lightning may make one around a sampler of its own.
    """

    def __iter__(self) -> Iterator[list[int]]:
        is_scheme = isinstance(self.sampler, SchemeSampler)
        yield from self.sampler.batches() if is_scheme else super().__iter__()

    def __len__(self) -> int:
        is_scheme = isinstance(self.sampler, SchemeSampler)
        return int(self.sampler.order.stream.batches_per_epoch if is_scheme else super().__len__())
