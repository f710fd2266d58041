"""The two ways in which the engine takes part in one of PyTorch's loops."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

import headrace as hr
from headrace.torch import _samplers
from headrace.torch._engine import Engine
from headrace.torch._requests import Engines, Requests, Work
from headrace.torch._sampler_order import Place, SamplerOrder

# A sampler whose order is settled is read this many examples ahead, to keep slow storage busy.
_EXAMPLES_AHEAD = 2048

# A loop's seed is shifted by so many bits, and the batch's number is added.
_BITS_OF_BATCH = 40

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
        place.draws = place.draws or str(self._base_seed)
        self._seed = (int(place.draws) << _BITS_OF_BATCH) + place.batches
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


class NativeExamples(torch.utils.data.Dataset):  # type: ignore[misc]
    """The data set, for PyTorch's own iterators. Each process reads it with an engine of its own.

    So `collate_fn` and `target_transform` run where PyTorch runs them.
    """

    _requests: Requests | None = None
    # Set by the loader, for a loop without worker processes.
    base_seed = 0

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
            self._seed = (self.base_seed if worker is None else worker.seed) << _BITS_OF_BATCH
            self._requests = self._engines.take(
                self._work, lambda stream: Engine(stream, False, options)
            )
            self._requests.begin_epoch(timeout=0)
        self._seed += 1
        self._requests.ask(indices, self._seed)
        return self._requests.take_examples()
