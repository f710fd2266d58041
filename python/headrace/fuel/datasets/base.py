"""The base of data sets, and those over Python's own containers."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from typing import Any

import numpy as np

import headrace as hr
from headrace.fuel._dataset import AbstractDataset
from headrace.fuel._plan import AxisLabels, Data, Plan, is_fusable, plan_of
from headrace.fuel.schemes import IterationScheme, SequentialExampleScheme
from headrace.fuel.streams import DataStream

__all__ = ["Dataset", "IndexableDataset", "IterableDataset"]


class Dataset(AbstractDataset):
    """A subclass of your own sets `provides_sources`, and defines `get_data`.

    `sources` picks some of those.
    """

    example_iteration_scheme: IterationScheme | None = None

    def __init__(
        self, sources: Sequence[str] | None = None, axis_labels: AxisLabels | None = None
    ) -> None:
        if sources is not None:
            self.sources = tuple(sources)
        if not self.sources or not set(self.sources) <= set(self.provides_sources):
            raise hr.UsageError(
                f"{type(self).__name__}: expected some of the sources that it provides, "
                f"{self.provides_sources}, got {sources!r}"
            )
        self.axis_labels = axis_labels

    def filter_sources(self, data: Data) -> Data:
        """Of a value for each of `provides_sources`, those for `sources`."""
        named = dict(zip(self.provides_sources, data, strict=True))
        return tuple(named[name] for name in self.sources)

    def get_example_stream(self) -> DataStream:
        """One example at a time, in order."""
        return DataStream(self, iteration_scheme=self.example_iteration_scheme)


class IterableDataset(Dataset):
    """Examples from a dictionary of iterables, or from one that is then the source `data`."""

    def __init__(self, iterables: Any, **kwargs: Any) -> None:
        named = _by_source(iterables)
        self.provides_sources = tuple(named)
        super().__init__(**kwargs)
        self.iterables: list[Iterable[Any]] = [named[name] for name in self.sources]
        self.num_examples: float = _common_length(self.iterables)

    def open(self) -> Iterator[Data]:
        return zip(*self.iterables, strict=False)

    def get_data(self, state: Any = None, request: Any = None) -> Data:
        if state is None or request is not None:
            raise hr.UsageError("IterableDataset: it takes the state from open(), and no requests")
        return tuple(next(state))


class IndexableDataset(Dataset):
    """Examples from a dictionary of arrays or lists, or from one that is then the source `data`.

    Workers read arrays ahead of the loop, so leave them unchanged.
    """

    def __init__(
        self, indexables: Any, start: int | None = None, stop: int | None = None, **kwargs: Any
    ) -> None:
        named = _by_source(indexables)
        self.provides_sources = tuple(named)
        super().__init__(**kwargs)
        self.indexables = [named[name][start:stop] for name in self.sources]
        self.num_examples = int(_common_length(self.indexables))
        self.example_iteration_scheme = SequentialExampleScheme(self.num_examples)
        for name, values in zip(self.sources, self.indexables, strict=True):
            if not hasattr(self, name):
                setattr(self, name, values)

    def get_data(self, state: Any = None, request: Any = None) -> Data:
        if request is None:
            raise hr.UsageError("IndexableDataset: it needs a request, as from an iteration_scheme")
        return tuple(_index(values, request) for values in self.indexables)

    def _fuse(self) -> Plan | None:
        is_plain = type(self).get_data is IndexableDataset.get_data
        if not (is_plain and self.num_examples and all(map(_is_numeric, self.indexables))):
            return None
        return plan_of(hr.ArrayDataset(dict(zip(self.sources, self.indexables, strict=True))))


def _by_source(values: Any) -> Mapping[str, Any]:
    return values if isinstance(values, Mapping) else {"data": values}


def _common_length(sources: Sequence[object]) -> float:
    lengths = [len(source) for source in sources if isinstance(source, Sized)]
    if len(set(lengths)) > 1:
        raise hr.UsageError(f"the sources need one length, but have {lengths}")
    return lengths[0] if len(lengths) == len(sources) else math.nan


def _index(values: Any, request: Any) -> Any:
    if isinstance(values, np.ndarray) or not isinstance(request, Iterable):
        return values[request]
    return [values[index] for index in request]


def _is_numeric(values: object) -> bool:
    return type(values) in (np.ndarray, np.memmap) and is_fusable(np.asarray(values).dtype)
