"""The loader: its arguments, and which order and which iterator each loop gets."""

import copy
import functools
import inspect
import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import torch

import headrace as hr
from headrace.torch import _accelerate, _samplers, _scheme_order
from headrace.torch._choose_order import choose_order
from headrace.torch._compile import SizedStream, called_in_python
from headrace.torch._engine import Engine, Settings
from headrace.torch._iterators import NativeExamples, NativeIterator, Seeded
from headrace.torch._loops import SamplerLoop, Watcher
from headrace.torch._plan import Plan, Planner
from headrace.torch._requests import Engines
from headrace.torch._sampler_order import Followed, SamplerOrder
from headrace.torch._scheme_order import SchemeBatches, SchemeOrder, SchemeSampler
from headrace.torch._transforms import convert

_Base: Any = torch.utils.data.DataLoader
_PYTORCHS = tuple(inspect.signature(_Base.__init__).parameters)[1:]
_OF_THE_ORDER = ("batch_size", "shuffle", "sampler", "batch_sampler", "drop_last")
_OF_PROCESSES = ("multiprocessing_context", "persistent_workers", "prefetch_factor")
_OF_THE_ENGINE = (
    *("workers", "memory_budget", "cache_bytes"),
    *("on_batch", "on_collapse", "on_bad_example", "trace"),
)
_OWN = ("transform", "seed", "shard", "on_error", "sources", "device", *_OF_THE_ENGINE)


class DataLoader(_Base):  # type: ignore[misc]
    """PyTorch's loader, which runs the data sets and transforms that it recognises natively.

    >>> from headrace.torch import DataLoader
    >>> data = hr.open("dogs-vs-cats/train")
    >>> x, y = next(iter(DataLoader(data, 2, shuffle=True, transform=hr.recipe("torchvision"))))
    >>> x.shape, y.shape
    (torch.Size([2, 3, 224, 224]), torch.Size([2]))

    **With one of PyTorch's data sets**, it means what PyTorch's loader means, and `explain` tells
    which part is native. That needs torchvision's `ImageFolder`, `ImageNet`, `MNIST`,
    `FashionMNIST`, `KMNIST`, `EMNIST`, `CIFAR10` or `CIFAR100`, perhaps in a `Subset` or a
    `ConcatDataset` of parts with equal transforms, and a transform that `convert` takes and that
    ends in a tensor. The loader looks again before each loop, unless it has `persistent_workers`.
    Where the work is native:

    - `num_workers` counts threads, and 0 means one for each core. `in_order` has no effect.
    - Pixels are Pillow's, without the EXIF orientation. A file that Headrace would read otherwise,
      such as a 16-bit PNG, goes through the data set's own `__getitem__` on the loop's thread. If
      most of four sampled files are such, PyTorch does everything.
    - Native transforms use up no draws of PyTorch's generator, so with `num_workers=0` later epochs
      can get other shuffles than with PyTorch's loader.
    - A sampler of your own is read as far ahead as PyTorch reads it, and one of PyTorch's 2,048
      examples ahead.
    - `worker_init_fn` is called only if a `collate_fn` or a `target_transform` needs worker
      processes. If it may do more than set seeds, PyTorch does everything.

    **With one of Headrace's data sets**, also in a `Subset` or a `ConcatDataset`, it gives tuples
    of tensors over its own buffers, and each rank its own share. `sampler` may be a scheme, in
    place of `batch_size`, `shuffle` and `drop_last`. One of PyTorch's samplers alone decides the
    order and the share. A whole `DataStream` has its own order, seed and `on_error`, so giving
    those again is an error. If it has another rank's shard, pass that as `shard` too. A sequential
    one is not sharded.

    - `transform` is a pipeline, its text, or a transform of torchvision's or timm's.
    - `seed` decides the shuffles and the draws. By default it is `generator`'s, or that of
      Lightning's `seed_everything`, or 1.
    - `shard` is this process's share, by default `distributed_shard()` as each loop begins.
    - `on_error` is as for a `DataStream`.
    - `sources` are the members of each tuple, in order; by default all, with `targets` last.
    - `device` is where each batch is copied while the loop works on the one before.
    - The arguments after those are `headrace.Loader`'s, and any others are PyTorch's.

    One of PyTorch's data sets takes these arguments too. With `transform`, `sources`, `seed`,
    `shard` or a scheme, Headrace calls it on one thread at a time and gives tuples, and the last
    three also shard it. So do `on_error` and the loader's options, if the data set cannot be
    native. It must then give numbers, arrays or tensors of fixed shapes, alone or in a tuple, a
    list or a dictionary. A tuple's sources are `features`, `features_1` and so on, and last
    `targets`. Bools become uint8, and Python's floats float32.

    So that Lightning can tell it the epoch, a sampler without `set_epoch` is given one that only
    remembers the number. To stay native under accelerate, it wraps the constructor of accelerate's
    `DataLoaderAdapter`, which leaves other loaders as they are.
    """

    # Only the twin that reads `NativeExamples` has one.
    _seeded: Seeded | None = None

    # Lightning makes a loader anew from the attributes that are named as these parameters are.
    def __init__(
        self,
        dataset: Any,
        batch_size: int | None = 1,
        shuffle: bool | None = None,
        sampler: Any = None,
        batch_sampler: Any = None,
        num_workers: int = 0,
        collate_fn: Callable[[Any], Any] | None = None,
        pin_memory: bool = False,
        drop_last: bool = False,
        timeout: float = 0,
        worker_init_fn: Callable[[int], object] | None = None,
        multiprocessing_context: Any = None,
        generator: Any = None,
        *,
        transform: Any = None,
        seed: int | None = None,
        shard: hr.Shard | None = None,
        on_error: hr.OnError | None = None,
        sources: Sequence[str] | None = None,
        device: Any = None,
        workers: int | None = None,
        memory_budget: int | str | None = None,
        cache_bytes: int | str | None = None,
        on_batch: Callable[[hr.BatchProfile], object] | None = None,
        on_collapse: Callable[[hr.Verdict], object] | None = None,
        on_bad_example: Callable[[hr.BadExample], object] | None = None,
        trace: hr.Trace | None = None,
        **keywords: Any,
    ) -> None:
        given = dict(locals())
        if isinstance(dataset, str | os.PathLike):
            raise TypeError("dataset: expected a data set; use headrace.open for a path")
        if isinstance(dataset, hr.DataStream):
            dataset = given["dataset"] = SizedStream.of(dataset)
        self._own = {name: given[name] for name in _OWN if given[name] is not None}
        self._given_dataset, self._device = dataset, device
        for name, value in self._own.items():
            self.__dict__.setdefault(name, value)  # A subclass may have a use for the name.
        pytorchs = {name: given[name] for name in _PYTORCHS if name in given} | keywords

        has_scheme = isinstance(sampler, hr.Scheme)
        has_sampler = batch_sampler is not None or not (sampler is None or has_scheme)
        asks_for_scheme = not has_sampler and (has_scheme or seed is not None or shard is not None)
        options = {name: given[name] for name in _OF_THE_ENGINE if given[name]}
        self._settings = Settings(_pipeline(transform), seed, shard, on_error, sources, options)
        self._planner = Planner(dataset, self._settings, asks_for_scheme)
        self._sampler_order, self._engines, self._watcher = SamplerOrder(), Engines(), Watcher()
        self._scheme_order: SchemeOrder | None = None

        if self._planner.is_own or asks_for_scheme:
            # The engine has threads, whatever is said of processes.
            for name in ["in_order", *_OF_PROCESSES]:
                if name == "in_order" or not num_workers or pytorchs.get(name) is None:
                    pytorchs.pop(name, None)
        if asks_for_scheme or (self._planner.is_own and not has_sampler):
            self._scheme_order = choose_order(
                dataset,
                self._planner,
                self._settings,
                sampler,
                batch_size,
                shuffle,
                drop_last,
                generator,
            )
            has_batches = batch_size is not None or has_scheme or isinstance(dataset, hr.DataStream)
            size = self._scheme_order.stream_as_given.batch_size if has_batches else None
            drops = isinstance(sampler, hr.Scheme) and sampler.drop_last
            pytorchs |= {"batch_size": size, "shuffle": None, "drop_last": drop_last or drops}
            pytorchs["sampler"] = SchemeSampler(self._scheme_order)
        super().__init__(**pytorchs)

        if self._scheme_order is not None and self.batch_sampler is not None:
            batches = SchemeBatches(self.sampler, self.batch_size, self.drop_last)
            self.__dict__["batch_sampler"] = batches
        if shard is not None and shard.count > 1 and self._scheme_sampler() is None:
            raise hr.UsageError("DataLoader: a sampler decides `shard`; leave that out")
        if not isinstance(dataset, torch.utils.data.IterableDataset):
            _samplers.let_hear_epoch(self)
        _accelerate.follow(self)

    def __len__(self) -> int:
        """The batches in an epoch. Of Headrace's data, every rank has as many."""
        order = self._order_in_use()
        if order is None:
            return int(super().__len__())
        if order.stream.is_sequential:
            raise TypeError("a loader of a sequential stream has no length")
        return order.stream.batches_per_epoch

    def __bool__(self) -> bool:
        return self._scheme_order is not None or bool(len(self))

    def __iter__(self) -> Iterator[Any]:
        order = self._order_in_use()
        if order is not None:
            return order.loop(self, self._settings.sources_of(order.stream_as_given.schema))
        return SamplerLoop(self._begin_loop, self._sampler_order, self._device)

    def explain(self) -> str:
        """Which part of the work is native, what stopped the rest, and what to change."""
        if isinstance(self.dataset, hr.DataStream) and self._scheme_order is not None:
            steps = str(self._scheme_order.stream_as_given.pipeline)
            return ", ".join(filter(None, ["Native: the stream", steps]))
        return self._plan().text(self.num_workers)

    def profile(self) -> hr.Profile:
        """Where the time has gone, and whether the loader or your loop is the slower."""
        order, requests = self._order_in_use(), self._engines.latest
        if order is not None:
            return (order.latest or order.idle_engine(self)).profile()
        if requests is not None and requests.engine is not None:
            return requests.engine.profile()
        return self._watcher.of(self)._profiler.profile()

    def set_epoch(self, epoch: int) -> None:
        """Tells the next loop, and its sampler, which epoch it is. Without it, epochs count up.

        A state that was loaded for that very epoch keeps its place.
        """
        self._sampler_order.set_epoch(epoch)
        _samplers.tell_epoch(self, epoch)
        if self._scheme_order is not None:
            self._scheme_order.set_epoch(epoch)

    def state_dict(self) -> dict[str, Any]:
        """The place after the last batch delivered, in plain values. One rank's serves all."""
        order = self._order_in_use()
        if order is not None and not order.stream.is_sequential:
            return order.state(self)
        if order is not None:
            self._sampler_order.set_epoch(order.next_epoch)
        return self._sampler_order.state()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next loop deliver the rest of the saved epoch, without loading its start.

        In a sampler's order, it draws the saved epoch's order again. That is exact for a sampler
        that settles its order from PyTorch's generators as the epoch begins, and any other gets a
        warning. On the rank that saved the state, native transforms get the same draws as before.
        The saved epoch starts again, with a warning, for an `IterableDataset` and where the number
        of batches has changed.

        The place holds under accelerate and Fabric too, though they count epochs from 0 again.
        Fabric's wrapper has no `state_dict`; the loader that it runs is its `_dataloader`.
        """
        order = self._order_in_use()
        if state.get("format") == _scheme_order.STATE_FORMAT:
            order = order or self._take_scheme_order()
            if order is not None:
                return self._load_scheme_state(order, state)
            if state.get("examples"):
                warnings.warn("DataLoader: its sampler starts the saved epoch again", stacklevel=2)
            return self.set_epoch(state["epoch"])
        place = self._sampler_order.load(state)
        if order is not None and place.batches > 0:
            raise hr.UsageError("loader state: it is from within the epoch of another sampler")
        if place.sampler_epoch is not None:
            _samplers.tell_epoch(self, place.sampler_epoch)
        elif order is not None or self._scheme_sampler() is not None:
            self.set_epoch(place.epoch)

    def _load_scheme_state(self, order: SchemeOrder, state: Mapping[str, Any]) -> None:
        """0.1.0 read Headrace's data inside PyTorch's wrappers through Python, with other keys."""
        try:
            order.load(self, state)
        except hr.UsageError as error:
            is_wrapped = not isinstance(self.dataset, hr.Dataset | hr.DataStream)
            if not (self._planner.is_own and is_wrapped and "other data" in str(error)):
                raise
            order.load(self, state, called_in_python(self.dataset))

    def _plan(self) -> Plan:
        """PyTorch forbids setting `dataset`, and some programs find a way."""
        if self.dataset is not self._given_dataset:
            self._given_dataset = self.dataset
            self._planner = Planner(self.dataset, self._settings, has_scheme=False)
        return self._planner.plan(self)

    def _scheme_sampler(self) -> SchemeSampler | None:
        samplers = _samplers.chain(_samplers.outermost(self))
        return next((each for each in samplers if isinstance(each, SchemeSampler)), None)

    def _take_scheme_order(self) -> SchemeOrder | None:
        """A state of a scheme's order goes on in that order, if the loader has no other."""
        kinds = torch.utils.data
        is_usual = type(self.sampler) in (kinds.RandomSampler, kinds.SequentialSampler)
        if is_usual and self.batch_size is not None and self._collates_as_usual():
            shuffle = isinstance(self.sampler, kinds.RandomSampler)
            self._planner = Planner(self.dataset, self._settings, has_scheme=True)
            self._scheme_order = choose_order(
                self.dataset,
                self._planner,
                self._settings,
                None,
                self.batch_size,
                shuffle,
                self.drop_last,
            )
        return self._order_in_use()

    def _collates_as_usual(self) -> bool:
        return bool(self._auto_collation and self.collate_fn is torch.utils.data.default_collate)

    def _order_in_use(self) -> SchemeOrder | None:
        """With a `collate_fn`, or a subclass's batch sampler, a scheme is only a sampler."""
        is_usual = type(self.batch_sampler) in (SchemeBatches, torch.utils.data.BatchSampler)
        return self._scheme_order if is_usual and self._collates_as_usual() else None

    def _length(self) -> int | None:
        if isinstance(self.dataset, torch.utils.data.IterableDataset):
            return None
        try:
            return len(self)
        except (TypeError, NotImplementedError):
            return None

    def _begin_loop(self) -> Iterator[Any]:
        can_skip = not isinstance(self.dataset, torch.utils.data.IterableDataset)
        order = self._sampler_order
        saved = order.latest.sampler_epoch if order.is_resuming and order.latest else None
        if saved is not None and (_samplers.told_epoch(self) or 0) < saved:
            _samplers.tell_epoch(self, saved)  # Fabric and accelerate count from 0 again.
        order.starting = order.begin(_samplers.told_epoch(self), self._length(), can_skip)
        try:
            return self._watcher.of(self)._watch_epoch(super().__iter__)
        finally:
            order.starting = None

    # PyTorch's `__iter__` and its iterators ask for these two.

    @property
    def _index_sampler(self) -> Any:
        if self._seeded is not None:
            return self._seeded
        return Followed(_samplers.outermost(self), self._sampler_order)

    def _get_iterator(self) -> Any:
        plan = self._plan()
        self._engines.latest = None
        if plan.work is None:
            return super()._get_iterator()
        if not plan.left_to_pytorch:
            start = self._engine_starter()
            return NativeIterator(self, plan.work, self._sampler_order, self._engines, start)
        examples = NativeExamples(self.dataset, plan.work, self._engines, self._engine_options())
        twin = copy.copy(self)
        twin.__dict__["dataset"] = examples
        twin._seeded = Seeded(self, self._sampler_order)
        return _Base._get_iterator(twin)

    def _engine_options(self) -> dict[str, Any]:
        return {"workers": self.num_workers, **self._settings.options}

    def _engine_starter(self) -> Callable[[hr.DataStream], Engine]:
        return functools.partial(Engine, pins=self.pin_memory, options=self._engine_options())

    # accelerate asks for these two.

    @property
    def _is_accelerate_prepared(self) -> bool:
        """It is asked just before `prepare`, and so also if accelerate was imported late."""
        _accelerate.follow(self)
        return False

    def _rebuilt_as(self, plain: Any, dispatches: bool) -> "DataLoader":
        """The same loader, with the sampler that accelerate has put into `plain`.

        If it `dispatches`, one rank reads for all.
        """
        outer = _samplers.outermost(plain)
        if outer is _samplers.outermost(self) and not dispatches:
            return self
        shards = type(outer).__name__ == "BatchSamplerShard"
        if self._scheme_order is not None and (shards or dispatches):
            sampler = SchemeSampler(self._scheme_order.unsharded())
            whole = SchemeBatches(sampler, self.batch_size or 1, self.drop_last)
            if outer is _samplers.outermost(self):
                outer = whole
            else:
                outer.batch_sampler = whole
        names = [name for name in _PYTORCHS if name not in _OF_THE_ORDER]
        pytorchs = {name: getattr(plain, name) for name in names}
        is_batched = plain.batch_sampler is not None
        order = {"batch_sampler": outer} if is_batched else {"sampler": outer, "batch_size": None}
        rebuilt = DataLoader(**pytorchs, **self._own, **order)
        rebuilt._planner = self._planner
        return rebuilt


def _pipeline(transform: Any) -> hr.Pipeline:
    if transform is None:
        return hr.Pipeline()
    return (
        hr.Pipeline([transform]) if isinstance(transform, hr.Pipeline | str) else convert(transform)
    )
