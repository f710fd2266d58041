"""Which examples an epoch has, in which order, and how many to a batch."""

import itertools
import operator
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

import headrace as hr
from headrace.fuel._plan import Plan, Rng, draw_seed, plan_of, select
from headrace.fuel.config_parser import config

__all__ = [
    "BatchScheme",
    "BatchSizeScheme",
    "ConcatenatedScheme",
    "ConstantScheme",
    "IndexScheme",
    "IterationScheme",
    "SequentialExampleScheme",
    "SequentialScheme",
    "ShuffledExampleScheme",
    "ShuffledScheme",
    "cross_validation",
]

# A count, or the indices themselves.
_Examples = int | Iterable[int]


class IterationScheme(ABC):
    """The base of all schemes."""

    requests_examples: bool

    @abstractmethod
    def get_request_iterator(self) -> Iterator[Any]:
        """One epoch's requests, each of which goes to a `get_data`."""


class BatchSizeScheme(IterationScheme):
    """The base of the schemes whose requests are numbers of examples."""

    requests_examples = False


class BatchScheme(IterationScheme):
    """The base of the schemes whose requests are lists of indices."""

    requests_examples = False

    def __init__(self, examples: _Examples, batch_size: int) -> None:
        self.indices = _indices_of(examples)
        self.batch_size = _positive(batch_size)


class IndexScheme(IterationScheme):
    """The base of the schemes whose requests are single indices."""

    requests_examples = True

    def __init__(self, examples: _Examples) -> None:
        self.indices = _indices_of(examples)


class _Order:
    """The engine's order, which is thus the same whether or not a stream is fused."""

    def __init__(self, kind: type[hr.Scheme], rng: Rng | None = None) -> None:
        self._kind = kind
        self._seed = config.default_seed if rng is None else draw_seed(rng)
        self._epochs = itertools.count()

    def apply(self, plan: Plan, batch_size: int) -> Plan:
        return plan.but(scheme=self._kind(batch_size), seed=self._seed, epochs=self._epochs)

    def next_epoch(self, indices: Sequence[int]) -> list[int]:
        if self._kind is hr.SequentialScheme or len(indices) == 0:
            return list(indices)
        plan = self.apply(plan_of(hr.ArrayDataset({"indices": indices})), len(indices))
        with hr.Loader(plan.stream(), workers=1) as loader:
            loader.set_epoch(next(self._epochs))
            return list(next(iter(loader))["indices"].tolist())


class SequentialScheme(BatchScheme):
    """Batches of the examples in the order given; the last may be short."""

    def __init__(self, examples: _Examples, batch_size: int) -> None:
        super().__init__(examples, batch_size)
        self._order = _Order(hr.SequentialScheme)

    def get_request_iterator(self) -> Iterator[list[int]]:
        return _batches(self._order.next_epoch(self.indices), self.batch_size)


class ShuffledScheme(BatchScheme):
    """Batches of the examples in a new order each epoch. `rng` is drawn from once, for a seed."""

    def __init__(
        self,
        examples: _Examples,
        batch_size: int,
        *,
        rng: Rng | None = None,
        sorted_indices: bool = False,
    ) -> None:
        super().__init__(examples, batch_size)
        self.sorted_indices = sorted_indices
        self._order = _Order(hr.ShuffledScheme, rng)

    def get_request_iterator(self) -> Iterator[list[int]]:
        batches = _batches(self._order.next_epoch(self.indices), self.batch_size)
        return (sorted(batch) for batch in batches) if self.sorted_indices else batches


class SequentialExampleScheme(IndexScheme):
    """One example at a time, in the order given."""

    def __init__(self, examples: _Examples) -> None:
        super().__init__(examples)
        self._order = _Order(hr.SequentialScheme)

    def get_request_iterator(self) -> Iterator[int]:
        return iter(self._order.next_epoch(self.indices))


class ShuffledExampleScheme(IndexScheme):
    """One example at a time, in a new order each epoch."""

    def __init__(self, examples: _Examples, *, rng: Rng | None = None) -> None:
        super().__init__(examples)
        self._order = _Order(hr.ShuffledScheme, rng)

    def get_request_iterator(self) -> Iterator[int]:
        return iter(self._order.next_epoch(self.indices))


class ConstantScheme(BatchSizeScheme):
    """Asks for `batch_size` examples without end, or `times` times, or up to `num_examples`."""

    def __init__(
        self, batch_size: int, num_examples: int | None = None, times: int | None = None
    ) -> None:
        if num_examples and times:
            raise hr.UsageError("ConstantScheme: give num_examples or times, not both")
        self.batch_size = _positive(batch_size)
        self.num_examples = num_examples
        self.times = times

    def get_request_iterator(self) -> Iterator[int]:
        total = self.num_examples or (self.times or 0) * self.batch_size
        if total == 0:
            return itertools.repeat(self.batch_size)
        return (min(self.batch_size, left) for left in range(total, 0, -self.batch_size))


class ConcatenatedScheme(IterationScheme):
    """The requests of each scheme in turn."""

    def __init__(self, schemes: Sequence[IterationScheme]) -> None:
        if len({scheme.requests_examples for scheme in schemes}) != 1:
            raise hr.UsageError("ConcatenatedScheme: all must ask for batches, or all for examples")
        self.schemes = schemes
        self.requests_examples = schemes[0].requests_examples

    def get_request_iterator(self) -> Iterator[Any]:
        return (request for scheme in self.schemes for request in scheme.get_request_iterator())


def cross_validation(
    scheme_class: type[Any], num_examples: int, num_folds: int, strict: bool = True, **kwargs: Any
) -> Iterator[tuple[Any, ...]]:
    """A training and a validation scheme for each fold of neighbouring examples.

    Unless `strict`, the folds may differ in size, which then comes third.
    """
    if strict and num_examples % num_folds:
        raise hr.UsageError(
            f"cross_validation: {num_examples} examples make no {num_folds} equal folds; "
            "pass strict=False"
        )
    edges = [fold * num_examples // num_folds for fold in range(num_folds + 1)]
    for begin, end in itertools.pairwise(edges):
        parts = [*range(begin), *range(end, num_examples)], range(begin, end)
        schemes = tuple(scheme_class(part, **kwargs) for part in parts)
        yield schemes if strict else (*schemes, end - begin)


def _fuse(plan: Plan, scheme: Any) -> Plan | None:
    """The plan in a scheme's order, unless the scheme is a user's own."""
    known = SequentialScheme, ShuffledScheme, SequentialExampleScheme, ShuffledExampleScheme
    if type(scheme) not in known or len(scheme.indices) == 0:
        return None
    chosen = plan.but(dataset=select(plan.dataset, scheme.indices), singly=scheme.requests_examples)
    # Single examples still travel in batches.
    ordered: Plan = scheme._order.apply(chosen, 32 if chosen.singly else scheme.batch_size)
    return ordered


def _indices_of(examples: _Examples) -> Any:
    if isinstance(examples, Sequence | np.ndarray):
        return examples
    return list(examples) if isinstance(examples, Iterable) else range(examples)


def _positive(batch_size: int) -> int:
    if operator.index(batch_size) < 1:
        raise hr.UsageError(f"batch_size must be at least 1, got {batch_size}")
    return operator.index(batch_size)


def _batches(indices: list[int], size: int) -> Iterator[list[int]]:
    return (indices[start : start + size] for start in range(0, len(indices), size))
