"""Profiles a loop over any loader, by timing it from outside."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Sized
from time import perf_counter
from typing import Any, Generic, TypeVar, cast

from headrace import _core
from headrace._other_loaders import describe, examples_in
from headrace._profile import Profile, Verdict

__all__ = ["Profiled", "profile"]

Item = TypeVar("Item")
Source = Iterable[Item] | Callable[[], Iterable[Item]]


class Profiled(Generic[Item]):
    """What `headrace.profile` gives. It has the loader's batches, length and attributes."""

    def __init__(
        self,
        loader: Source[Item],
        *,
        name: str | None = None,
        examples: Callable[[Item], int] | None = None,
        on_collapse: Callable[[Verdict], object] | None = None,
    ) -> None:
        if not _is_iterable(loader) and not callable(loader):
            raise TypeError(
                "profile: expected something to loop over, or a function that gives one for each "
                f"epoch, such as a Fuel stream's get_epoch_iterator; got {type(loader).__name__}"
            )
        for argument, function in [("examples", examples), ("on_collapse", on_collapse)]:
            if function is not None and not callable(function):
                raise TypeError(f"{argument}: expected a function, got {type(function).__name__}")
        self._loader = loader
        self._profiler = _core.loop_profiler(describe(loader, name))
        self._examples = examples or (lambda batch: examples_in(batch, loader))
        self._on_collapse = on_collapse

    def __iter__(self) -> Iterator[Item]:
        return self._begin_epoch()

    def __len__(self) -> int:
        return len(cast(Sized, self._loader))

    def __bool__(self) -> bool:
        return True

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return getattr(self._loader, name)

    def __repr__(self) -> str:
        return f"<Profiled {self._loader!r}>"

    def profile(self) -> Profile:
        """The loops so far. A loader that has a `Profile` of its own gives that fuller one."""
        own = getattr(self._loader, "profile", None)
        if _takes_no_arguments(own) and isinstance(fuller := cast(Any, own)(), Profile):
            return fuller
        return self._profiler.profile()

    def _begin_epoch(self) -> "_Epoch[Item]":
        loader: Any = self._loader
        return self._watch_epoch(lambda: iter(loader if _is_iterable(loader) else loader()))

    def _watch_epoch(self, begin: Callable[[], Iterator[Item]]) -> "_Epoch[Item]":
        began = perf_counter()
        batches = begin()
        self._profiler.begin_epoch(began)
        return _Epoch(self, batches, waited=perf_counter() - began)


class _ProfiledIterator(Profiled[Item]):
    """An iterator is one epoch, however many loops and calls of `next` share it."""

    _epoch: "_Epoch[Item] | None" = None

    def __iter__(self) -> Iterator[Item]:
        return self

    def __next__(self) -> Item:
        if self._epoch is None:
            self._epoch = self._begin_epoch()
        return next(self._epoch)


class _Epoch(Iterator[Item]):
    """One loop. It can go on after an error if the loader's can, which a generator could not."""

    def __init__(self, owner: Profiled[Item], batches: Iterator[Item], waited: float) -> None:
        # Not the owner, which may hold this: in a cycle, a loader's workers would outlive its use.
        self._profiler = owner._profiler
        self._examples = owner._examples
        self._on_collapse = owner._on_collapse
        self._batches = batches
        # So far for the next batch, in `iter` or in calls that raised.
        self._waited = waited
        self._delivered_at: float | None = None
        self._has_ended = False

    def __next__(self) -> Item:
        if self._has_ended:
            return next(self._batches)
        asked_at = perf_counter()
        if self._delivered_at is not None:
            self._profiler.add_consumer_time(asked_at - self._delivered_at)
            self._delivered_at = None
        try:
            batch = next(self._batches)
        except BaseException as error:
            now = perf_counter()
            self._waited += now - asked_at
            if isinstance(error, StopIteration):
                self._has_ended = True
                self._profiler.end_epoch(now, self._waited)
            raise
        now = perf_counter()
        wait, self._waited = self._waited + (now - asked_at), 0.0
        if self._profiler.add_batch(now, wait, self._examples(batch)) and self._on_collapse:
            self._on_collapse(self._profiler.profile().verdict)
        self._delivered_at = perf_counter()
        return batch


def profile(
    loader: Source[Item],
    *,
    name: str | None = None,
    examples: Callable[[Item], int] | None = None,
    on_collapse: Callable[[Verdict], object] | None = None,
) -> Profiled[Item]:
    """Wraps any loader, such as PyTorch's or a tf.data set, to profile your loop over it.

    >>> loader = hr.profile([np.zeros((32, 8))] * 10)
    >>> for batch in loader:
    ...     pass
    >>> loader.profile().epochs[0].examples
    320

    Each loop is an epoch. An iterator is one epoch, however many loops share it, so for more pass
    the function that makes it, such as a Fuel stream's `get_epoch_iterator`. A loader that has a
    `Profile` of its own gives that fuller one.

    `name` stands for the loader in the verdict. `examples` counts those in a batch, by default from
    the first axis that its arrays share, or else from the loader's `batch_size`. Without either,
    rates are in batches. `on_collapse` is told of each lasting fall in throughput.

    The verdict's cause is "loader" if the loop waits a quarter of its time for PyTorch's workers,
    or half of it for any other loader. It is "consumer" if the loop waits less, and "unknown" if
    there has been little but the wait for a first batch. The wait for an epoch's first batch
    includes `iter`. It is never a collapse, but counts from the second epoch on, and is named if it
    takes a tenth of the time. The time between two loops is not counted.

    Several workers deliver in bursts: one long wait, and then batches that were ready. A collapse
    needs about six bursts before it and five after, and is placed at the first long wait. Stalls
    more than about 80 batches apart count in the waits, but never as a collapse.
    """
    kind: type[Profiled[Item]] = _ProfiledIterator if isinstance(loader, Iterator) else Profiled
    return kind(loader, name=name, examples=examples, on_collapse=on_collapse)


def _is_iterable(value: object) -> bool:
    return isinstance(value, Iterable) or hasattr(type(value), "__getitem__")


def _takes_no_arguments(function: Any) -> bool:
    try:
        inspect.signature(function).bind()
    except (TypeError, ValueError):
        return False
    return True
