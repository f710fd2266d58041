"""A replacement for `torch.utils.data.DataLoader`. Only this module needs PyTorch."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from types import EllipsisType
from typing import Any, Literal

import numpy as np
import torch

import headrace as hr

__all__ = ["DataLoader", "distributed_shard"]

# PyTorch's keywords that change only how its worker processes run.
_WITHOUT_EFFECT = (
    "in_order",
    "multiprocessing_context",
    "persistent_workers",
    "prefetch_factor",
    "timeout",
)

# Those that would change the batches, and what to do instead.
_UNSUPPORTED = {
    "batch_sampler": "give one of Headrace's schemes as `sampler`",
    "collate_fn": "put Padding, Mixup or the like in `transform`",
    "generator": "give a `seed`",
    "worker_init_fn": "the workers are threads, and the transformers' draws follow `seed`",
}


def distributed_shard(
    remainder: Literal["keep", "pad", "drop", "allow_empty"] = "keep",
) -> hr.Shard:
    """This process's share in `torch.distributed`, or everything if that is not in use."""
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        rank, count = torch.distributed.get_rank(), torch.distributed.get_world_size()
        return hr.Shard(rank, count, remainder=remainder)
    if "RANK" in os.environ and os.environ.get("WORLD_SIZE", "1") != "1":
        raise hr.UsageError(
            f"this is one of {os.environ['WORLD_SIZE']} processes, and each would get all of the "
            "data; call torch.distributed.init_process_group first, or pass a `shard`"
        )
    return hr.Shard(remainder=remainder)


class DataLoader:
    """Gives an epoch of tuples of tensors to each loop, as in `for x, y in loader`.

    `dataset` is one of Headrace's, or one of PyTorch's with a length. `transform` is applied to it.
    `sampler` is a scheme, in place of `batch_size`, `shuffle` and `drop_last`. `shard` is by
    default `distributed_shard()`. A whole `DataStream` may stand for all of those, and for `seed`
    and `on_error`.

    `sources` picks and orders the tuple's members. They share the loader's buffers unless they are
    pinned, and a ragged one is a list of tensors. `num_workers` counts threads, and 0 means one for
    each core. Other keywords go to `headrace.Loader`.
    """

    def __init__(
        self,
        dataset: hr.Dataset | hr.DataStream | hr.ExampleReader,
        batch_size: int | EllipsisType | None = ...,
        shuffle: bool | None = None,
        sampler: hr.Scheme | None = None,
        *,
        transform: hr.Pipeline | str | None = None,
        drop_last: bool | None = None,
        seed: int | None = None,
        shard: hr.Shard | None = None,
        on_error: hr.OnError | None = None,
        sources: Sequence[str] | None = None,
        num_workers: int = 0,
        pin_memory: bool = False,
        **options: Any,
    ) -> None:
        size = None if batch_size is ... else batch_size
        order = {"batch_size": size, "shuffle": shuffle, "drop_last": drop_last}
        if isinstance(dataset, hr.DataStream):
            _refuse("a DataStream", **order, sampler=sampler, seed=seed, on_error=on_error)
            if shard or not dataset.is_sequential:
                _check_shard(dataset.shard, shard or distributed_shard(dataset.shard.remainder))
            stream = dataset
        else:
            if sampler is None and batch_size is None:
                raise hr.UsageError("DataLoader: it always makes batches; give a `batch_size`")
            if sampler is None:
                kind = hr.ShuffledScheme if shuffle else hr.SequentialScheme
                sampler = kind(1 if size is None else size, drop_last=bool(drop_last))
            elif isinstance(sampler, hr.Scheme):
                _refuse("a sampler", **order)
            else:
                raise TypeError(
                    f"sampler: expected one of Headrace's schemes, got {type(sampler).__name__}; "
                    "each rank gets its own share without a DistributedSampler"
                )
            stream = hr.DataStream(
                _as_dataset(dataset),
                sampler,
                seed=1 if seed is None else seed,
                shard=shard or distributed_shard(),
                on_error=on_error or "fail",
            )

        self.dataset = dataset
        self.stream = stream if transform is None else stream | transform
        self.batch_size = self.stream.batch_size
        self.sources = _choose_sources(self.stream.schema, sources)
        for name in self.sources:
            _check_dtype(self.stream.schema[name])
        self.pin_memory = pin_memory
        self.num_workers = num_workers
        self._options: dict[str, Any] = {"workers": num_workers, **_loader_options(options)}
        # For the next loop, and for the last batch. They differ only where loops overlap.
        self._run = self._latest = _Run(hr.Loader(self.stream, **self._options))

    def __len__(self) -> int:
        """The batches in an epoch, which are as many on every rank."""
        return len(self._run.loader)

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        run = self._idle_run()
        pins = self.pin_memory and torch.cuda.is_available()
        run.is_busy = True
        try:
            for batch in run.loader:
                self._latest = run
                yield tuple(_as_tensors(batch[name], pins) for name in self.sources)
        finally:
            run.is_busy = False

    def set_epoch(self, epoch: int) -> None:
        """Makes the next loop deliver `epoch`, counted from 0. Without it, epochs count up.

        A state that was loaded for that very epoch keeps its place.
        """
        run = self._idle_run()
        if epoch != run.loader.next_epoch:
            run.loader.set_epoch(epoch)

    def state_dict(self) -> dict[str, Any]:
        """The place after the last batch delivered, in plain values. All ranks have the same."""
        state: dict[str, Any] = json.loads(self._latest.loader.state())
        return state

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next loop deliver the rest of the saved epoch, without replaying its start."""
        if state.get("version") == 1 and self.stream.shard.remainder == "keep":
            state = {**state, "kept_back": _kept_back_in_version_1(state)}
        self._idle_run().loader.restore(json.dumps(dict(state)))

    def profile(self) -> hr.Profile:
        """Where the time has gone, and whether the loader or your loop is the slower."""
        return self._latest.loader.profile()

    def _idle_run(self) -> "_Run":
        if self._run.is_busy:
            loader = hr.Loader(self.stream, **self._options)
            loader.set_epoch(self._run.loader.next_epoch)
            self._run = _Run(loader)
        self._latest = self._run
        return self._run


class _Run:
    """A loader, and whether a loop is using it."""

    def __init__(self, loader: hr.Loader) -> None:
        self.loader = loader
        self.is_busy = False


def _kept_back_in_version_1(state: Mapping[str, Any]) -> int:
    """This loader kept examples back before a state could say so."""
    ranks, done = state.get("ranks", 1), state.get("examples", 0)
    left = state.get("examples_per_epoch", 0) - done
    has_spared = done > 0 and state.get("global_batch_size", 0) > ranks
    return int(ranks - left) if has_spared and 0 < left < ranks else 0


def _as_tensors(source: Any, pins: bool) -> Any:
    if isinstance(source, hr.RaggedArray):
        return [_as_tensors(row, pins) for row in source]
    if source.dtype == hr.bfloat16:
        tensor = torch.from_numpy(source.view(np.int16)).view(torch.bfloat16)
    else:
        tensor = torch.from_numpy(source)
    return tensor.pin_memory() if pins else tensor


def _as_dataset(dataset: hr.Dataset | hr.ExampleReader) -> hr.Dataset:
    if isinstance(dataset, hr.Dataset):
        return dataset
    is_indexed = hasattr(dataset, "__len__") and hasattr(dataset, "__getitem__")
    if not is_indexed or isinstance(dataset, str | bytes | torch.utils.data.IterableDataset):
        raise TypeError(
            f"dataset: expected one with a length and indices, got {type(dataset).__name__}; "
            "use headrace.open for a path, and a DataStream of a Generator for an iterable"
        )
    return hr.CustomDataset(_NamedExamples(dataset), blocks=False)


class _NamedExamples:
    """Makes a source of each member of a tuple or a list, as PyTorch's loader does."""

    def __init__(self, dataset: hr.ExampleReader) -> None:
        self._dataset = dataset

    def __len__(self) -> int:
        return len(self._dataset)

    def __getitem__(self, index: int) -> Any:
        example = self._dataset[index]
        if not isinstance(example, tuple | list):
            return example
        between = (f"features_{place}" for place in range(1, len(example) - 1))
        return dict(zip(("features", *between, "targets"), example, strict=False))


def _choose_sources(schema: hr.Schema, wanted: Sequence[str] | None) -> tuple[str, ...]:
    if wanted is None:
        return tuple(sorted(schema.names, key=lambda name: name == "targets"))
    return tuple(schema[name].name for name in ([wanted] if isinstance(wanted, str) else wanted))


def _check_dtype(source: hr.SourceSpec) -> None:
    try:
        _as_tensors(np.empty(0, source.dtype), pins=False)
    except TypeError:
        raise hr.UsageError(
            f"DataLoader: the source {source.name!r} is {source.dtype}, which this PyTorch lacks; "
            "put a Cast in `transform`"
        ) from None


def _loader_options(options: Mapping[str, Any]) -> dict[str, Any]:
    for name, advice in _UNSUPPORTED.items():
        if options.get(name) is not None:
            raise hr.UsageError(f"DataLoader: there is no `{name}`; {advice}")
    pytorchs = {*_WITHOUT_EFFECT, *_UNSUPPORTED}
    return {name: value for name, value in options.items() if name not in pytorchs}


def _refuse(decider: str, **arguments: object) -> None:
    for name, value in arguments.items():
        if value is not None:
            raise hr.UsageError(f"DataLoader: {decider} decides `{name}`; leave that out")


def _check_shard(shard: hr.Shard, wanted: hr.Shard) -> None:
    if shard != wanted:
        raise hr.UsageError(
            f"DataLoader: the stream has {shard}, not {wanted}; build it with "
            "`shard=headrace.torch.distributed_shard()`, or pass its own `shard` here too"
        )
