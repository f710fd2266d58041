"""Runs a stream in the background."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from typing import ClassVar, Final

from numpy.typing import ArrayLike

from headrace import _core
from headrace._batch import Batch, wrap_batch
from headrace._datasets import Dataset, rows_asked_for
from headrace._errors import BadExample, UsageError
from headrace._handle import callback, checked
from headrace._profile import BatchProfile, Profile, Trace, Verdict, native_trace
from headrace._stream import DataStream, runnable
from headrace._wording import renamed

KiB: Final = 1 << 10
MiB: Final = 1 << 20
GiB: Final = 1 << 30


def available_memory() -> int:
    """The bytes that this process could still take, for sizing a cache.

    >>> cache_bytes = hr.available_memory() // 4

    It is the kernel's `MemAvailable`, or what the tightest limit of a cgroup or of `ulimit` leaves
    if that is less.
    """
    return _core.available_memory()


class Loader:
    """Runs a stream in the background, and starts on the first batches at once.

    >>> data = hr.ArrayDataset({"features": np.arange(5)})
    >>> loader = hr.Loader(hr.DataStream(data, hr.SequentialScheme(2)), memory_budget="64M")
    >>> [batch["features"].tolist() for batch in loader]
    [[0, 1], [2, 3], [4]]

    Each loop over it delivers one epoch, and each new loop starts the next epoch, also after a
    `break`. Going on with the earlier loop is then a `UsageError`, so give a loop inside a loop a
    loader of its own. A loop raises what went wrong in making the batch that is due, and of several
    errors that of the earliest example. The loader stays usable.

    - `workers` are the threads that decode and transform, at most 1,024. 0 means one for each core
      that the affinity mask and the cgroup's quota allow.
    - `memory_budget` bounds the bytes read, the scratch images and the undelivered batches. A size
      may be text, such as "64M". 0 starts at 256 MiB and grows to what keeps every worker busy,
      within a third of `available_memory()`, but always holds one batch.
    - `cache_bytes` keeps examples from one epoch for the next, apart from the budget.
    - `on_batch` is told of each batch, `on_collapse` of each lasting fall in throughput, and
      `on_bad_example` of each example that the stream's `on_error` left out. They are called in
      order, on the loop's thread, just before it gets the batch.
    - `trace` records what each thread did.

    **The budget.** One that cannot hold a batch is a `UsageError` that gives the size needed: at
    once for dense batches, and when it is due for a ragged one. An example that does not fit beside
    its batch runs alone, past the budget. These are not counted: the batches that you hold, the
    cache, the data set's index and arrays, the entry points of its JPEGs, what a `Mapping`
    allocates besides its result, and batches that the loop's thread is regrouping. A ragged batch
    that had no room to be put together ahead takes twice its size for a moment as you take it.

    **The cache.** The loader measures the first 32 examples. For each source it then keeps the
    result of the pipeline's deterministic prefix, if all of those results fit or are smaller than
    the stored examples. Otherwise, and for a result over 8 MiB, it keeps the stored example. The
    prefix is decoding and the steps up to the last geometric one before anything random or any
    `Mapping`. The profile's `plan` shows the choice. The first epoch is slower, since it prepares
    whole images. A file that changes after it was kept is not read again, and a bad file is never
    kept. Each cached source takes 8 bytes an example of `cache_bytes`, so a smaller cache keeps
    nothing.

    A `CustomDataset` that does not say whether it is `deterministic` is checked by checksums, of 8
    bytes an example. An example is kept once two epochs have given the same, and nothing is served
    until 128 comparisons have agreed. Each is still compared in one epoch of 16, and the first
    difference ends the caching of that data set. Declare False one that begins to vary only later.

    **Data that changes.** If a pack, an archive, a shard or an array is written to after it was
    opened, no batch with its new contents is delivered. Every later loop raises an `IoError`,
    whatever `on_error` says, until you open the data again. The check goes by the size and the time
    of modification, so `touch` counts. Renaming a new file over the old is safe, except for files
    that are opened for each read: one of more than 256 shards or an image of a list gives the same
    error, and an image of a folder is read as it is now.

    **Threads and processes.** One thread at a time may use a loader, and a second gets a
    `UsageError`. Any thread may call `profile`. After Ctrl-C the loop can go on, and loses no
    batch. A loader does not pickle, and using it in a forked child is a `UsageError`.
    """

    # For a subclass that serves another front: its names for these arguments, in advice and errors.
    _argument_names: ClassVar[Mapping[str, str]] = {}
    # For such a subclass: gives a batch's memory, as a dictionary of one array of so many bytes.
    _allocate: Callable[[int], object] | None = None

    def __init__(
        self,
        stream: DataStream,
        *,
        workers: int = 0,
        memory_budget: int | str = 0,
        cache_bytes: int | str = 0,
        on_batch: Callable[[BatchProfile], object] | None = None,
        on_collapse: Callable[[Verdict], object] | None = None,
        on_bad_example: Callable[[BadExample], object] | None = None,
        trace: Trace | None = None,
    ) -> None:
        self._stream = stream
        names = self._argument_names
        alarm = callback(on_collapse)

        def tell_of_collapse(verdict: Verdict) -> None:
            if alarm is not None:
                alarm(_with_names(verdict, names))

        # It keeps the functions, to which C++ refers only weakly.
        self._options = {
            "workers": workers,
            "memory_budget": memory_budget,
            "cache_bytes": cache_bytes,
            "on_batch": callback(on_batch),
            "on_collapse": None if alarm is None else tell_of_collapse,
            "on_bad_example": callback(on_bad_example),
            "trace": native_trace(trace),
        }
        try:
            self._native = _core.loader(runnable(stream), self._options, self._allocate)
        except (TypeError, UsageError) as error:
            error.args = (renamed(str(error), names),)
            raise

    def __iter__(self) -> Iterator[Batch]:
        return _Loop(self)

    def __len__(self) -> int:
        """The batches in an epoch. A sequential stream has no length."""
        if self._stream.is_sequential:
            raise TypeError("a loader of a sequential stream has no length")
        return self._stream.batches_per_epoch

    def __bool__(self) -> bool:
        return True

    @property
    def stream(self) -> DataStream:
        """The stream that it runs."""
        return self._stream

    @property
    def next_epoch(self) -> int:
        """The epoch that the next loop delivers, counted from 0."""
        return self._native.next_epoch()

    def set_epoch(self, epoch: int, first_batch: int = 0) -> None:
        """Makes the next loop deliver `epoch`, from `first_batch` on, and ends any under way."""
        self._native.set_epoch(epoch, first_batch)

    def request(self, indices: ArrayLike, draws: int) -> None:
        """With a `RequestedScheme`: adds a batch of these examples to the loop that `iter` began.

        The loop ends when it has none left, so stay a few ahead. The batch's random draws depend on
        the stream's seed, on `draws` and on the row alone.
        """
        source = self._stream._source
        size = len(source) if isinstance(source, Dataset) else 0
        self._native.request(rows_asked_for(indices, size), draws)

    def state(self) -> str:
        """The place after the last batch delivered, as JSON that is the same on every rank.

        >>> data = hr.ArrayDataset({"features": np.arange(5)})
        >>> stream = hr.DataStream(data, hr.SequentialScheme(2))
        >>> loader, resumed = hr.Loader(stream), hr.Loader(stream)
        >>> first = next(iter(loader))
        >>> resumed.restore(loader.state())
        >>> [batch["features"].tolist() for batch in resumed]
        [[2, 3], [4]]

        After an epoch's last batch it points to the start of the next epoch, and after an error to
        the batch that failed. For a sequential stream it is a `UsageError`.
        """
        return self._native.state()

    def restore(self, state: str) -> None:
        """Goes to the place that `state` saved, without replaying any batch.

        A state that is damaged is a `DataError`, and one whose run this loader would not continue
        byte for byte is a `UsageError`. The workers, the budget, the cache, the data's place and
        packing, `on_error`, `verify` and the shard's `remainder` may differ. So may the number of
        ranks at the same global batch size, unless the pipeline mixes examples, the scheme is a
        `RepeatedScheme`, or the ranks have just kept examples back for an epoch's last batch.
        `Padding` then gives the same examples other lengths.

        The data is recognised by hashes, which a loader takes once. They cover its size, sources
        and classes, 4,096 keys, and all labels, arrays and tables that are in memory, with any
        table's targets. Of other labels they cover 64 examples, and of anything else, such as
        images, 3.
        """
        self._native.restore(state)

    def profile(self) -> Profile:
        """What the loader has done so far, and what limits its speed."""
        profile = self._native.profile()
        verdict = _with_names(profile.verdict, self._argument_names)
        return dataclasses.replace(profile, verdict=verdict)

    def close(self) -> None:
        """Cancels the work, and waits for the reads and functions already running.

        Batches stay valid, and a queue gets back the examples that were not delivered. Leaving a
        `with` block does the same. So do dropping the loader and the program's exit, but they wait
        a second at most. A loader is collected even if your functions refer back to it.
        """
        self._native.close(True)

    def __del__(self) -> None:
        # While its functions are still there, so that a generator is closed on its own thread.
        if hasattr(self, "_native"):
            self._native.close(False)

    def __repr__(self) -> str:
        return f"<Loader of batches of {self._stream.batch_size}; {self._stream.schema}>"

    def __enter__(self) -> "Loader":
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        # One Ctrl-C is enough, even where a function is stuck.
        self._native.close(kind is None or issubclass(kind, Exception))


class _Loop(Iterator[Batch]):
    """One epoch. It can go on after an error, which a Python generator could not."""

    def __init__(self, loader: Loader, timeout: float = 0) -> None:
        """A wait of more than `timeout` seconds raises `Cancelled`, unless that is 0."""
        self._loader = loader
        self._timeout = timeout
        self._place = loader._native.begin()

    def __next__(self) -> Batch:
        batch = self._loader._native.next(self._place, self._timeout)
        if batch is None:
            raise StopIteration
        return wrap_batch(batch)


def _with_names(verdict: Verdict, names: Mapping[str, str]) -> Verdict:
    return dataclasses.replace(verdict, advice=renamed(verdict.advice, names))


def native_loader(loader: Loader) -> _core.Loader:
    return checked(Loader, loader, "loader")._native
