"""The two ways in which the engine takes part in one of PyTorch's loops."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import torch

import headrace as hr
from headrace.torch import _samplers
from headrace.torch._engine import Engine
from headrace.torch._requests import Engines, Requests, Work
from headrace.torch._sampler_order import Followed, Place, SamplerOrder

# A sampler whose order is settled is read this many examples ahead, to keep slow storage busy.
_EXAMPLES_AHEAD = 2048

StartEngine = Callable[[hr.DataStream], Engine]


class NativeIterator(torch.utils.data.dataloader._BaseDataLoaderIter):  # type: ignore[misc]
    """PyTorch's iterator, with the engine in place of its workers.

    It begins to use the sampler and PyTorch's generator just when that would, so that a seeded
    script gets the same orders.
    """

    _requests: Requests | None = None

    def __init__(
        self, loader: Any, work: Work, order: SamplerOrder, engines: Engines, start: StartEngine
    ) -> None:
        super().__init__(loader)
        self._work, self._order, self._engines, self._start_engine = work, order, engines, start
        self._is_settled = _samplers.is_settled(loader.batch_sampler)
        self._batches_ahead = loader.num_workers and loader.num_workers * loader.prefetch_factor
        if loader.num_workers > 0:
            super()._reset(loader, first_iter=True)  # PyTorch starts the sampler twice then.
        self._begin_epoch()

    def __del__(self) -> None:
        self._let_go()

    def _reset(self, loader: Any, first_iter: bool = False) -> None:
        """Begins another epoch, with `persistent_workers`."""
        super()._reset(loader, first_iter)
        self._base_seed += 1
        self._begin_epoch()

    def _begin_epoch(self) -> None:
        place = self._order.starting or Place()
        self._seed = place.next_batch_seed(self._base_seed)
        self._has_asked_all = False
        self._requests = self._requests or self._engines.take(self._work, self._start_engine)
        self._requests.begin_epoch(self._timeout)
        if self._num_workers > 0:
            self._read_ahead(self._requests, after=0)

    def _next_data(self) -> Any:
        requests = self._requests
        if requests is None or not (requests.waiting or self._ask(requests)):
            self._let_go()
            raise StopIteration
        self._read_ahead(requests, after=1)
        batch = requests.take_batch()
        # Lightning takes as many batches as there are, and never asks for another.
        if self._has_asked_all and not requests.waiting:
            self._let_go()
        return batch

    def _read_ahead(self, requests: Requests, after: int) -> None:
        """A sampler that might react to the training is read no further than PyTorch would."""
        while True:
            count = len(requests.waiting) - after
            has_room = count < 2 or count * len(requests.waiting[0][0]) < _EXAMPLES_AHEAD
            is_short = count < self._batches_ahead or (self._is_settled and has_room)
            if not is_short or not self._ask(requests):
                return

    def _ask(self, requests: Requests) -> bool:
        indices = None if self._has_asked_all else next(self._sampler_iter, None)
        self._has_asked_all = indices is None
        if indices is not None:
            requests.ask(indices, self._seed)
            self._seed += 1
        return indices is not None

    def _let_go(self) -> None:
        if self._requests is not None:
            self._engines.give_back(self._requests)
        self._requests = None


class _SeededIndex(NamedTuple):
    """An index, and the seed of its batch's native transforms."""

    row: Any
    seed: int


class Seeded:
    """The sampler for a loader of `NativeExamples`. It sends a seed along with each index.

    So the draws go by the batch's place in the loop, whichever process makes it, and a resumed
    loop gets those of the unbroken one.
    """

    def __init__(self, loader: Any, order: SamplerOrder) -> None:
        self._indices = Followed(_samplers.outermost(loader), order)
        self._order = order
        self._has_batches = loader.batch_sampler is not None
        self._base_seed = _coming_base_seed(loader.generator or torch.default_generator)
        self._place: Place | None = None

    def __len__(self) -> int:
        return len(self._indices)

    def __iter__(self) -> Iterator[Any]:
        place = self._order.starting or Place()
        if self._place is not None and place is not self._place:
            self._base_seed += 1  # Persistent workers begin another epoch.
        self._place = place
        seeded = enumerate(iter(self._indices), place.next_batch_seed(self._base_seed))
        if self._has_batches:
            return ([_SeededIndex(row, seed) for row in rows] for seed, rows in seeded)
        return (_SeededIndex(row, seed) for seed, row in seeded)


def _coming_base_seed(generator: Any) -> int:
    """The seed that PyTorch's iterator is about to draw. It asks for batches before it tells it."""
    state = generator.get_state()
    seed = torch.empty((), dtype=torch.int64).random_(generator=generator)
    generator.set_state(state)
    return int(seed)


class NativeExamples(torch.utils.data.Dataset):  # type: ignore[misc]
    """The data set, for PyTorch's own iterators. Each process reads it with an engine of its own.

    So `collate_fn` and `target_transform` run where PyTorch runs them.
    """

    _requests: Requests | None = None

    def __init__(self, dataset: Any, work: Work, engines: Engines, options: dict[str, Any]) -> None:
        self._dataset, self._work, self._engines, self._options = dataset, work, engines, options

    def __del__(self) -> None:
        if self._requests is not None:
            self._engines.give_back(self._requests)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._dataset, name)

    def __len__(self) -> int:
        return len(self._work.dataset)

    def __getitem__(self, index: Any) -> Any:
        return self.__getitems__([index])[0]

    def __getitems__(self, indices: Sequence[Any]) -> list[Any]:
        if self._requests is None:
            worker = torch.utils.data.get_worker_info()
            options = self._options | ({} if worker is None else {"workers": 1})
            self._requests = self._engines.take(
                self._work, lambda stream: Engine(stream, False, options)
            )
            self._requests.begin_epoch(timeout=0)
        if indices and isinstance(indices[0], _SeededIndex):
            self._requests.ask([each.row for each in indices], indices[0].seed)
        else:  # A script's own look at `get_worker_info().dataset`.
            self._requests.ask(indices, int(torch.randint(1 << 62, ())))
        return self._requests.take_examples()
