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

    >>> data = hr.ArrayDataset({"features": np.arange(7)})
    >>> stream = hr.DataStream(data, hr.SequentialScheme(2), shard=hr.Shard(1, 3))
    >>> [batch["features"].tolist() for batch in hr.Loader(stream)]
    [[2], [3]]

    `remainder` is for the examples that are left when an epoch has been dealt out evenly:

    - "keep" gives the first ranks one more. A rank that would get no last batch keeps an example
      back for it, as above. With batches of one, or fewer examples than ranks, there is none to
      keep back, and building the stream is a `UsageError` on every rank.
    - "allow_empty" gives that rank an empty last batch instead. It suits a loop that weighs each
      rank's loss by its batch's size, as Headrace's trainer does.
    - "pad" gives the other ranks an example from the start of the epoch again.
    - "drop" leaves them out.

    The scheme's `drop_last` leaves out the last batch of all ranks unless all of them are full.
    """

    rank: int = 0
    count: int = 1
    _: KW_ONLY
    remainder: Literal["keep", "pad", "drop", "allow_empty"] = "keep"


class DataStream(Remade[_core.DataStream]):
    """Which examples, in which order, transformed how. `|` adds transformers; a `Loader` runs it.

    >>> data = hr.open("dogs-vs-cats/train")
    >>> hr.DataStream(data, hr.ShuffledScheme(64), seed=1) | hr.recipe("torchvision")
    <DataStream of batches of 64; features: float32 (3, 224, 224), targets: int64 ()>

    A stream is immutable, and is checked as it is built. `seed` decides the shuffles and every
    transformer's draws, and `shard` is this process's share.

    `on_error` says what becomes of a bad example. "fail" raises an error. "skip" shortens its
    batch, if need be to nothing. "substitute" draws another example, with its own label and key,
    and fails after 256 bad ones in a row or after `Mixup`, `CutMix` or `Padding`. An example is bad
    if its file is damaged, missing, forbidden or no image, if a transformer cannot take it, or if
    your own data set raises `DataError` for it. A fault that may pass, such as too many open files,
    is always an error, since skipping it could not be repeated. So is whatever a `Mapping` or a
    `Filter` raises.

    A JPEG with damage anywhere is bad, whichever part is cropped. Of a packed image only the
    cropped part is read and checked, unless you ask to `verify` all of it in each epoch.

    A generator or a queue takes a `SequentialScheme`, and cannot "substitute". The batch that it is
    filling is outside the loader's budget, and a ragged batch that is too large exceeds it.

    Data sets, pipelines and streams pickle as the calls that made them, so another process opens
    the files anew, from any working folder. If the number of examples has changed, that is a
    `DataError`. The arguments must pickle too: arrays are copied, and a lambda or a queue is an
    error. A URL is kept whole, with any signature in it.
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
        """The examples in one of this rank's full batches."""
        return self._native.batch_size()

    @property
    def is_sequential(self) -> bool:
        """Whether its length is unknown, so that it can be neither sharded nor resumed."""
        return self._native.is_sequential()

    @property
    def batches_per_epoch(self) -> int:
        """The batches that this rank gets. For a sequential stream, a `UsageError`."""
        return self._native.batches_per_epoch()

    @property
    def examples_per_epoch(self) -> int:
        """This rank's examples, bad ones included. For a sequential stream, a `UsageError`."""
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

    >>> data = hr.ArrayDataset({"features": np.arange(5)})
    >>> one = hr.DataStream(data, hr.ShuffledScheme(2), seed=1)
    >>> other = hr.DataStream(data, hr.ShuffledScheme(2), seed=2) | hr.Rename({"features": "other"})
    >>> hr.Merge([one, other]).schema.names
    ('features', 'other')

    The streams need one batch size and distinct source names, and none may skip or substitute,
    which would put them out of step. The shortest ends the epoch, and so does an error in any of
    them.

    With a queue among them, a loop after a `break` goes on where that one stopped. The next epoch
    starts the others anew, and examples that found no partner go back to their queue.

    Each stream runs in a loader of its own, with an equal share of the cache. Those loaders and the
    merge share the memory budget equally. The profile shows the streams' work as "read", so profile
    one alone to see its stages.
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
