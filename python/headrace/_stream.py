"""Immutable descriptions of batches."""

import operator
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from headrace import _core
from headrace._custom import Generator
from headrace._datasets import Dataset
from headrace._errors import OnError, UsageError
from headrace._handle import checked, kept_by, native_of, wrap
from headrace._pickling import Remade, made_by
from headrace._pipeline import Pipeline, as_pipeline
from headrace._queues import Queue
from headrace._schema import Schema
from headrace._schemes import Scheme, SequentialScheme


@dataclass(frozen=True)
class Shard:
    """One process's share of each epoch. Every rank gets the same number of batches.

    Of the examples left when an epoch has been dealt out evenly, "keep" gives the first ranks one
    more; "pad" gives the others one from the start of the epoch again; and "drop" leaves them out.
    With "keep", a rank that would get no last batch keeps an example back for it, and where it has
    none to spare that is a `UsageError`. With "allow_empty", its last batch is empty instead.
    """

    rank: int = 0
    count: int = 1
    _: KW_ONLY
    remainder: Literal["keep", "pad", "drop", "allow_empty"] = "keep"


class DataStream(Remade[_core.DataStream]):
    """Which examples, in which order, transformed how. `|` adds transformers; a `Loader` runs it.

    `seed` decides the shuffles and every transformer's draws. For a bad example, "skip" shortens
    its batch, and "substitute" draws another. `verify` reads all of each packed image, to check
    its checksums outside the window too. A generator or a queue takes a `SequentialScheme`.
    """

    _shard: Shard
    # What it was made of, before any transformer. A `Merge` has no source.
    _source: Dataset | Generator | Queue | None = None
    _scheme: Scheme
    _options: dict[str, Any]
    _pipeline: Pipeline = Pipeline()

    def __init__(
        self,
        source: Dataset | Generator | Queue,
        scheme: Scheme,
        *,
        seed: int = 1,
        shard: Shard | None = None,
        on_error: OnError = "fail",
        verify: bool = False,
    ) -> None:
        self._shard = checked(Shard, shard or Shard(), "shard")
        options = {"seed": seed, "shard": self._shard, "on_error": on_error, "verify": verify}
        if not isinstance(scheme, Scheme):
            raise TypeError(f"scheme: expected one such as ShuffledScheme(128), got {scheme!r}")
        if isinstance(source, Dataset):
            native = _core.dataset_stream(source._native, scheme._native(), options)
        elif not isinstance(source, Generator | Queue):
            raise TypeError(
                f"source: expected a Dataset, a Generator or a Queue, got {type(source).__name__}; "
                "use headrace.open for a path, and CustomDataset for a reader of your own"
            )
        elif not isinstance(scheme, SequentialScheme):
            raise UsageError("a generator or a queue has its own order; use a SequentialScheme")
        elif isinstance(source, Generator):
            native = _core.generator_stream(source._native, scheme, options)
        else:
            native = _core.queue_stream(source._native, scheme, options)
        self._adopt(native, source._kept)
        self._source, self._scheme, self._options = source, scheme, options

    @property
    def schema(self) -> Schema:
        """What each example holds after the transformers."""
        return self._native.schema()

    @property
    def pipeline(self) -> Pipeline:
        """The transformers so far."""
        return self._pipeline

    @property
    def shard(self) -> Shard:
        """This process's share of each epoch. A `Merge` has its first stream's."""
        return self._shard

    @property
    def batch_size(self) -> int:
        """For this rank."""
        return self._native.batch_size()

    @property
    def is_sequential(self) -> bool:
        """Whether its length is unknown, so that it can be neither sharded nor resumed."""
        return self._native.is_sequential()

    @property
    def batches_per_epoch(self) -> int:
        """For this rank. For a sequential stream, a `UsageError`."""
        return self._native.batches_per_epoch()

    @property
    def examples_per_epoch(self) -> int:
        """For this rank, and counting bad examples. For a sequential stream, a `UsageError`."""
        return self._native.examples_per_epoch()

    def indices(self, epoch: int, batch: int) -> list[int]:
        """Which examples are in one of this rank's batches, before any bad one is left out."""
        return self._native.indices(epoch, batch)

    def __or__(self, pipeline: Pipeline | str) -> "DataStream":
        following = as_pipeline(pipeline)
        longer = wrap(DataStream, self._native.then(following._native), self, following)
        longer._shard, longer._options = self._shard, self._options
        longer._pipeline = self._pipeline | following
        if self._source is not None:
            longer._source, longer._scheme = self._source, self._scheme
        return made_by(longer, operator.or_, self, following)

    def __repr__(self) -> str:
        return f"<DataStream of batches of {self.batch_size}; {self.schema}>"


class Merge(DataStream):
    """A sequential stream with the sources of several side by side, and the first one's keys.

    They need one batch size and distinct source names, and the shortest ends the epoch.
    """

    def __init__(
        self, streams: Iterable[DataStream], *, seed: int = 1, on_error: OnError = "fail"
    ) -> None:
        options = {"seed": seed, "shard": Shard(), "on_error": on_error, "verify": False}
        parts = [checked(DataStream, stream, "streams") for stream in streams]
        self._adopt(_core.merge([part._native for part in parts], options), kept_by(parts))
        self._shard, self._options = parts[0].shard, options


def rearranged(stream: DataStream, data: Dataset | None = None, **options: Any) -> DataStream:
    """The same scheme and transformers, with other data or other options."""
    if stream._source is None:
        raise UsageError("a Merge has the order of its streams")
    source = stream._source if data is None else data
    bare = DataStream(source, stream._scheme, **stream._options | options)
    return bare | stream.pipeline


def runnable(stream: DataStream) -> _core.DataStream:
    native = native_of(DataStream, stream, "stream")
    for kept in stream._kept:
        if isinstance(kept, _core.Queue):
            kept.check_process()
    return native
