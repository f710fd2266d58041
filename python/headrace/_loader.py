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
    """The bytes that this process could still take without swapping or passing its limit."""
    return _core.available_memory()


class Loader:
    """Runs a stream in the background, and starts on the first batches at once.

    Each loop over it delivers one epoch, and each new loop starts the next epoch, also after a
    `break`; going on with the earlier loop is then a `UsageError`. A loop raises what went wrong in
    making the batch that is due, and the loader stays usable. One thread at a time may use it; any
    may call `profile`.

    `workers` decode and transform; 0 means one for each core. `memory_budget` is the bytes that
    reads, scratch images and undelivered batches may hold; 0 means 256 MiB, or what the work turns
    out to need. `cache_bytes` are kept from one epoch for the next, apart from the budget. Either
    size may be text, such as "64M".

    The `on_` functions are told of each batch, of each lasting fall in throughput, and of each
    example that `on_error` left out, on the consumer's thread just before it gets the batch.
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
        """What it runs."""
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
        """The place after the last batch delivered, as JSON that is the same on every rank."""
        return self._native.state()

    def restore(self, state: str) -> None:
        """Goes to a saved place, as `set_epoch` does.

        A state that is damaged is a `DataError`, and one whose run this loader would not continue
        byte for byte is a `UsageError`.
        """
        self._native.restore(state)

    def profile(self) -> Profile:
        """What it has done so far."""
        profile = self._native.profile()
        verdict = _with_names(profile.verdict, self._argument_names)
        return dataclasses.replace(profile, verdict=verdict)

    def close(self) -> None:
        """Cancels the work, and waits for the reads and functions already running.

        Dropping the loader or leaving its `with` block does the same. Batches stay valid, and a
        queue gets back the examples that were not delivered.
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
