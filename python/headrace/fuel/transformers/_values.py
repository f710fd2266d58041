"""Transformers of values and shapes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

import headrace as hr
from headrace.fuel._plan import Plan, is_fusable, object_array
from headrace.fuel.config_parser import config
from headrace.fuel.streams import AbstractDataStream
from headrace.fuel.transformers._bases import (
    AgnosticSourcewiseTransformer,
    SourcewiseTransformer,
    like,
)


class ScaleAndShift(AgnosticSourcewiseTransformer):
    """Gives `value * scale + shift` as float32. Arrays broadcast, but are not fused."""

    def __init__(
        self, data_stream: AbstractDataStream, scale: ArrayLike, shift: ArrayLike, **kwargs: Any
    ) -> None:
        self.scale: Any = scale
        self.shift: Any = shift
        super().__init__(data_stream, **like(data_stream, kwargs))

    def transform_any_source(self, source_data: Any, source_name: str, /) -> Any:
        def scale(values: Any) -> Any:
            return (np.asarray(values, np.float64) * self.scale + self.shift).astype(np.float32)

        return _on_dense_parts(scale, source_data)

    def _fuse(self, plan: Plan) -> Plan | None:
        if np.ndim(self.scale) or np.ndim(self.shift):
            return None
        if names := self._chosen_in(plan):
            scale, shift = float(self.scale), float(self.shift)
            plan = plan.then(hr.ScaleAndShift(scale, shift, which_sources=names))
        return plan.listing(names, as_lists=False)


class Cast(AgnosticSourcewiseTransformer):
    """Converts to one of NumPy's types, or with "floatX" to `config.floatX`."""

    def __init__(self, data_stream: AbstractDataStream, dtype: DTypeLike, **kwargs: Any) -> None:
        self.dtype = config.floatX if isinstance(dtype, str) and dtype == "floatX" else dtype
        super().__init__(data_stream, **like(data_stream, kwargs))

    def transform_any_source(self, source_data: Any, source_name: str, /) -> Any:
        return _on_dense_parts(lambda values: np.asarray(values).astype(self.dtype), source_data)

    def _fuse(self, plan: Plan) -> Plan | None:
        names = self._chosen_in(plan)
        return _cast(plan.listing(names, as_lists=False), names, self.dtype)


class ForceFloatX(AgnosticSourcewiseTransformer):
    """Converts arrays of floats to `config.floatX`, and leaves others alone."""

    def __init__(self, data_stream: AbstractDataStream, **kwargs: Any) -> None:
        super().__init__(data_stream, **like(data_stream, kwargs))

    def transform_any_source(self, source_data: Any, source_name: str, /) -> Any:
        is_float = isinstance(source_data, np.ndarray) and source_data.dtype.kind == "f"
        return source_data.astype(config.floatX, copy=False) if is_float else source_data

    def _fuse(self, plan: Plan) -> Plan | None:
        floats = [name for name in self._chosen_in(plan) if plan.spec(name).dtype.kind == "f"]
        return _cast(plan, floats, config.floatX)


class Flatten(SourcewiseTransformer):
    """Makes each example a vector."""

    def __init__(self, data_stream: AbstractDataStream, **kwargs: Any) -> None:
        super().__init__(data_stream, **like(data_stream, kwargs))
        if self.axis_labels and "axis_labels" not in kwargs:
            flat = ("feature",) if self.produces_examples else ("batch", "feature")
            self.axis_labels = {
                source: flat if source in self.which_sources else labels
                for source, labels in self.axis_labels.items()
            }

    def transform_source_example(self, source_example: Any, source_name: str, /) -> Any:
        return np.ravel(source_example)

    def transform_source_batch(self, source_batch: Any, source_name: str, /) -> Any:
        rows = stack(source_batch)
        if rows.dtype == object:
            return object_array([np.ravel(row) for row in rows])
        return rows.reshape(len(rows), -1)

    def _fuse(self, plan: Plan) -> Plan | None:
        names = self._chosen_in(plan)
        plan = plan.listing(names, as_lists=False)
        return plan.then(hr.Flatten(which_sources=names)) if names else plan


def stack(rows: Any) -> Any:
    """One array, which holds objects if the rows differ in shape."""
    if isinstance(rows, np.ndarray) and rows.dtype != object:
        return rows
    if len({np.shape(row) for row in rows}) > 1:
        return object_array(rows)
    return np.array(list(rows))


def _on_dense_parts(transform: Callable[[Any], Any], source: Any) -> Any:
    is_rows = isinstance(source, list | np.ndarray) and getattr(source, "ndim", 1) > 0
    values = stack(source) if is_rows else np.asarray(source)
    if values.dtype == object and values.ndim == 1:
        return object_array([transform(row) for row in values])
    return transform(values)


def _cast(plan: Plan, names: list[str], dtype: DTypeLike) -> Plan | None:
    wanted = np.dtype(dtype)
    if not is_fusable(wanted):
        return None
    changed = [name for name in names if plan.spec(name).dtype != wanted]
    return plan.then(hr.Cast(wanted, which_sources=changed)) if changed else plan
