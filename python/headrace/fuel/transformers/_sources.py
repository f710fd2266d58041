"""Transformers that treat a batch or an example as a whole."""

import collections.abc
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal

import headrace as hr
from headrace.fuel._plan import AxisLabels, Data, Plan
from headrace.fuel.streams import AbstractDataStream
from headrace.fuel.transformers._bases import AgnosticTransformer, Transformer, like


class Mapping(AgnosticTransformer):
    """Applies a function to each batch's or example's tuple, on the consumer's thread.

    With `add_sources`, its results follow the stream's sources under those names. With
    `mapping_accepts=dict`, it takes and gives dictionaries.
    """

    def __init__(
        self,
        data_stream: AbstractDataStream,
        mapping: Callable[[Any], Any],
        add_sources: Sequence[str] | None = None,
        mapping_accepts: type[Any] = list,
        **kwargs: Any,
    ) -> None:
        if mapping_accepts not in (list, dict):
            raise hr.UsageError(f"Mapping: mapping_accepts is list or dict, not {mapping_accepts}")
        super().__init__(data_stream, data_stream.produces_examples, **kwargs)
        self.mapping = mapping
        self.add_sources = add_sources
        self.mapping_accepts = mapping_accepts

    def transform_any(self, data: Data) -> Data:
        result: Data
        if self.mapping_accepts is dict:
            named = self.mapping(dict(zip(self.data_stream.sources, data, strict=True)))
            result = tuple(named[name] for name in self.add_sources or self.sources)
        else:
            result = self.mapping(data)
        return (*data, *result) if self.add_sources else result

    def _inherited_sources(self) -> tuple[str, ...]:
        return (*self.data_stream.sources, *(self.add_sources or ()))


class Filter(Transformer):
    """Keeps the batches or examples for whose tuple `predicate` is true."""

    def __init__(
        self, data_stream: AbstractDataStream, predicate: Callable[[Data], object], **kwargs: Any
    ) -> None:
        super().__init__(data_stream, **like(data_stream, kwargs))
        self.predicate = predicate

    def get_data(self, request: Any = None) -> Data:
        return next(filter(self.predicate, self.child_epoch_iterator))


class Rename(AgnosticTransformer):
    """Gives sources new names; `names` goes from old to new."""

    def __init__(
        self,
        data_stream: AbstractDataStream,
        names: collections.abc.Mapping[str, str],
        on_non_existent: Literal["raise", "warn", "ignore"] = "raise",
        **kwargs: Any,
    ) -> None:
        if on_non_existent not in ("raise", "warn", "ignore"):
            raise hr.UsageError(
                f"Rename: on_non_existent is 'raise', 'warn' or 'ignore', not {on_non_existent!r}"
            )
        for name in (name for name in names if name not in data_stream.sources):
            message = f"Rename: there is no source {name!r}, only {data_stream.sources}"
            if on_non_existent == "raise":
                raise KeyError(message)
            if on_non_existent == "warn":
                warnings.warn(message, stacklevel=2)
        self.sources = tuple(names.get(name, name) for name in data_stream.sources)
        if len(set(self.sources)) < len(self.sources):
            raise KeyError(f"Rename: the new names are not distinct: {self.sources}")
        labels = {
            names.get(old, old): axes for old, axes in (data_stream.axis_labels or {}).items()
        }
        super().__init__(data_stream, **like(data_stream, {"axis_labels": labels, **kwargs}))

    def transform_any(self, data: Data) -> Data:
        return data

    def _fuse(self, plan: Plan) -> Plan | None:
        return plan


class FilterSources(AgnosticTransformer):
    """Keeps these sources, in the stream's order."""

    def __init__(
        self, data_stream: AbstractDataStream, sources: Sequence[str], **kwargs: Any
    ) -> None:
        if not sources or not set(sources) <= set(data_stream.sources):
            raise hr.UsageError(
                f"FilterSources: expected some of {data_stream.sources}, got {sources!r}"
            )
        self._places = [at for at, name in enumerate(data_stream.sources) if name in sources]
        self.sources = tuple(data_stream.sources[at] for at in self._places)
        known = data_stream.axis_labels or {}
        labels = {name: known[name] for name in sources if name in known}
        super().__init__(data_stream, **like(data_stream, {"axis_labels": labels, **kwargs}))

    def transform_any(self, data: Data) -> Data:
        return tuple(data[at] for at in self._places)

    def _fuse(self, plan: Plan) -> Plan | None:
        return plan.keeping(self.transform_any(plan.names))


class MultiProcessing(AgnosticTransformer):
    """Changes nothing: the part of a stream that is fused runs in the background already."""

    def __init__(
        self, data_stream: AbstractDataStream, max_store: int = 100, **kwargs: Any
    ) -> None:
        super().__init__(data_stream, **like(data_stream, kwargs))

    def transform_any(self, data: Data) -> Data:
        return data

    def _fuse(self, plan: Plan) -> Plan | None:
        return plan


class Merge(AbstractDataStream):
    """The sources of several streams side by side, called `sources`. The shortest ends an epoch."""

    def __init__(
        self,
        data_streams: Sequence[AbstractDataStream],
        sources: Sequence[str],
        axis_labels: AxisLabels | None = None,
    ) -> None:
        super().__init__(axis_labels=axis_labels)
        if len({stream.produces_examples for stream in data_streams}) != 1:
            raise hr.UsageError("Merge: all streams must give batches, or all single examples")
        count = sum(len(stream.sources) for stream in data_streams)
        if len(sources) != count:
            raise hr.UsageError(f"Merge: expected names for {count} sources, got {sources!r}")
        self.data_streams = data_streams
        self.sources = tuple(sources)
        self.produces_examples = data_streams[0].produces_examples

    def get_epoch_iterator(self, as_dict: bool = False) -> Iterator[Any]:
        epochs = [stream.get_epoch_iterator() for stream in self.data_streams]
        self._parts = zip(*epochs, strict=False)
        return super().get_epoch_iterator(as_dict)

    def get_data(self, request: Any = None) -> Data:
        return tuple(value for part in next(self._parts) for value in part)

    def close(self) -> None:
        for stream in self.data_streams:
            stream.close()

    def reset(self) -> None:
        for stream in self.data_streams:
            stream.reset()

    def next_epoch(self) -> None:
        for stream in self.data_streams:
            stream.next_epoch()
