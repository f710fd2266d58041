"""Transformers that make, take apart or arrange batches."""

import itertools
from collections.abc import Callable, Container, Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

import headrace as hr
from headrace.fuel._plan import Data, Plan
from headrace.fuel.config_parser import config
from headrace.fuel.schemes import ConstantScheme, IterationScheme
from headrace.fuel.streams import AbstractDataStream
from headrace.fuel.transformers._bases import Transformer
from headrace.fuel.transformers._values import stack


class Batch(Transformer):
    """Gathers single examples into batches of the sizes that the scheme asks for.

    A short last batch is given with a `strictness` of 0, dropped with 1, and an error with 2.
    """

    def __init__(
        self,
        data_stream: AbstractDataStream,
        iteration_scheme: IterationScheme,
        strictness: int = 0,
        **kwargs: Any,
    ) -> None:
        if not data_stream.produces_examples or iteration_scheme.requests_examples:
            raise hr.UsageError("Batch: it needs a stream of examples, and a scheme of batches")
        self.strictness = strictness
        kwargs.setdefault("axis_labels", _relabel(data_stream, lambda axes: ("batch", *axes)))
        super().__init__(data_stream, iteration_scheme=iteration_scheme, **kwargs)

    def get_data(self, request: Any = None) -> Data:
        examples = _take(self.child_epoch_iterator, request)
        if len(examples) < request and self.strictness == 1:
            raise StopIteration
        if len(examples) < request and self.strictness > 1:
            raise hr.UsageError(f"Batch: the last has {len(examples)} examples, not {request}")
        return _gather(examples)

    def _fuse(self, plan: Plan) -> Plan | None:
        sizes = self.iteration_scheme
        if type(sizes) is not ConstantScheme or sizes.num_examples or sizes.times:
            return None
        if self.strictness > 1 or (self.strictness and len(plan.dataset) < sizes.batch_size):
            return None
        if plan.scheme.drop_last:  # An earlier Batch has decided which examples are left.
            return None
        scheme = type(plan.scheme)(sizes.batch_size, drop_last=self.strictness == 1)
        return plan.but(scheme=scheme, singly=False, listed=frozenset())


class Unpack(Transformer):
    """Gives the examples of each batch one at a time."""

    def __init__(self, data_stream: AbstractDataStream, **kwargs: Any) -> None:
        _require_batches("Unpack", data_stream)
        kwargs.setdefault("axis_labels", _relabel(data_stream, lambda axes: axes[1:]))
        super().__init__(data_stream, produces_examples=True, **kwargs)

    def get_epoch_iterator(self, as_dict: bool = False) -> Iterator[Any]:
        epoch = super().get_epoch_iterator(as_dict)
        if not self.is_fused:
            self._examples = _examples_of(self.child_epoch_iterator)
        return epoch

    def get_data(self, request: Any = None) -> Data:
        return next(self._examples)

    def _fuse(self, plan: Plan) -> Plan | None:
        return plan.but(singly=True)


class Cache(Transformer):
    """Deals the examples of the stream's batches into batches of the sizes that the scheme has."""

    def __init__(
        self, data_stream: AbstractDataStream, iteration_scheme: IterationScheme, **kwargs: Any
    ) -> None:
        _require_batches("Cache", data_stream)
        kwargs.setdefault("axis_labels", _relabel(data_stream, tuple))
        super().__init__(data_stream, iteration_scheme=iteration_scheme, **kwargs)

    def get_epoch_iterator(self, as_dict: bool = False) -> Iterator[Any]:
        epoch = super().get_epoch_iterator(as_dict)
        self._examples = _examples_of(self.child_epoch_iterator)
        return epoch

    def get_data(self, request: Any = None) -> Data:
        return _gather(_take(self._examples, request))


class Padding(Transformer):
    """Fills the sequences of `mask_sources`, by default all, with zeros up to the batch's longest.

    Each is followed by `<source>_mask`, of (batch, longest): 1 for data and 0 for padding.
    """

    def __init__(
        self,
        data_stream: AbstractDataStream,
        mask_sources: Container[str] | None = None,
        mask_dtype: DTypeLike | None = None,
        **kwargs: Any,
    ) -> None:
        _require_batches("Padding", data_stream)
        super().__init__(data_stream, produces_examples=False, **kwargs)
        self.mask_sources = data_stream.sources if mask_sources is None else mask_sources
        self.mask_dtype = config.floatX if mask_dtype is None else mask_dtype

    def transform_batch(self, batch: Data) -> Data:
        result: list[Any] = []
        for name, rows in zip(self.data_stream.sources, batch, strict=True):
            result += self._pad(name, rows) if name in self.mask_sources else [rows]
        return tuple(result)

    def _pad(self, name: str, rows: Any) -> list[Any]:
        arrays = [np.asarray(row) for row in rows]
        if len({array.shape[1:] for array in arrays}) != 1 or not all(a.ndim for a in arrays):
            raise hr.UsageError(f"Padding: {name!r} must hold sequences that differ only in length")
        lengths = np.array([len(array) for array in arrays])
        is_data = np.arange(lengths.max()) < lengths[:, np.newaxis]
        # An empty list has the type float64, which should not spread.
        values = np.concatenate([array for array in arrays if len(array)] or arrays)
        padded = np.zeros(is_data.shape + values.shape[1:], values.dtype)
        padded[is_data] = values
        return [padded, is_data.astype(self.mask_dtype)]

    def _inherited_sources(self) -> tuple[str, ...]:
        names: list[str] = []
        for name in self.data_stream.sources:
            names += [name, f"{name}_mask"] if name in self.mask_sources else [name]
        return tuple(names)


class SortMapping:
    """A function for `Mapping` that sorts a batch by the `key` of each example's tuple."""

    def __init__(self, key: Callable[[Data], Any], reverse: bool = False) -> None:
        self.key = key
        self.reverse = reverse

    def __call__(self, batch: Data) -> Data:
        keys = [self.key(example) for example in zip(*batch, strict=True)]
        order = sorted(range(len(keys)), key=keys.__getitem__, reverse=self.reverse)
        return tuple(
            rows[order] if isinstance(rows, np.ndarray) else [rows[index] for index in order]
            for rows in batch
        )


def _require_batches(name: str, stream: AbstractDataStream) -> None:
    if stream.produces_examples:
        raise hr.UsageError(f"{name}: it needs a stream of batches, not of single examples")


def _relabel(stream: AbstractDataStream, change: Callable[[Any], Any]) -> dict[str, Any] | None:
    if not stream.axis_labels:
        return None
    return {
        name: None if axes is None else change(axes) for name, axes in stream.axis_labels.items()
    }


def _examples_of(batches: Iterator[Data]) -> Iterator[Data]:
    return (example for batch in batches for example in zip(*batch, strict=True))


def _take(examples: Iterator[Data], count: object) -> list[Data]:
    if not isinstance(count, int | np.integer):
        raise hr.UsageError(f"expected a batch's size, as from a ConstantScheme, got {count!r}")
    if taken := list(itertools.islice(examples, int(count))):
        return taken
    raise StopIteration


def _gather(examples: list[Data]) -> Data:
    return tuple(stack(rows) for rows in zip(*examples, strict=True))
