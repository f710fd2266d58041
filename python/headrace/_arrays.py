"""Ragged arrays, and how your values become arrays that C++ takes."""

import functools
import operator
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from headrace._dtypes import dtype_name, is_float
from headrace._errors import UsageError
from headrace._schema import Schema

Array = NDArray[Any]

# Values by source name, or a tuple of them in the schema's order, or the only source's value.
ExampleLike = Mapping[str, Any] | tuple[Any, ...] | ArrayLike


class RaggedArray:
    """Rows of one type and rank but different shapes, stored end to end.

    >>> rows = hr.RaggedArray.from_rows([[1, 2, 3], [4]])
    >>> rows[0].tolist(), rows.offsets.tolist()
    ([1, 2, 3], [0, 3, 4])

    `values` is one vector of every row's elements, and `shapes` is int64 of (rows, rank). Indexing
    gives a row as a view.
    """

    def __init__(self, values: ArrayLike, shapes: ArrayLike) -> None:
        self.values = _row_major(values)
        self.shapes: NDArray[np.int64] = as_array(shapes, np.dtype(np.int64))

    @staticmethod
    def from_rows(rows: Iterable[ArrayLike]) -> "RaggedArray":
        """Copies `rows`, of which there must be at least one."""
        arrays = [_row_major(row) for row in rows]
        if len({array.ndim for array in arrays}) != 1:
            raise UsageError("ragged array: expected one or more rows, all of one rank")
        # An empty list has the type float64, which would spread.
        filled = [array for array in arrays if array.size] or arrays
        values = np.concatenate([array.ravel() for array in filled])
        return RaggedArray(values, np.array([array.shape for array in arrays], np.int64))

    @property
    def dtype(self) -> np.dtype[Any]:
        """The elements' type."""
        return self.values.dtype

    @functools.cached_property
    def offsets(self) -> NDArray[np.int64]:
        """Where each row starts in `values`, and where the last one ends."""
        offsets = np.zeros(len(self) + 1, np.int64)
        np.cumsum(self.shapes.prod(axis=1), out=offsets[1:])
        return offsets

    def __len__(self) -> int:
        return len(self.shapes)

    def __getitem__(self, row: int) -> Array:
        row = range(len(self))[operator.index(row)]
        return self.values[self.offsets[row] : self.offsets[row + 1]].reshape(self.shapes[row])

    def __iter__(self) -> Iterator[Array]:
        return (self[row] for row in range(len(self)))

    def __repr__(self) -> str:
        return f"<RaggedArray of {len(self)} rows of {dtype_name(self.dtype)}>"


def as_array(value: Any, wanted: np.dtype[Any] | None = None) -> Array:
    """A row-major array, without a copy if it is one already.

    It becomes the `wanted` type if that is a float, or if it holds integers that all fit. Otherwise
    it keeps its type, for the error that C++ then gives. Bools are uint8 unless bool is wanted.
    """
    array = _row_major(value)
    if wanted is not None and array.dtype != wanted and _can_become(array, wanted):
        return array.astype(wanted, order="C")
    wants_bools = wanted is not None and wanted.kind == "b"
    return array.view(np.uint8) if array.dtype.kind == "b" and not wants_bools else array


def _row_major(value: Any) -> Array:
    array = np.frombuffer(value, np.uint8) if isinstance(value, bytes) else np.asarray(value)
    if array.flags.c_contiguous and array.flags.aligned and array.dtype.isnative:
        return array
    return np.array(array, array.dtype.newbyteorder("="), order="C")


def _can_become(array: Array, wanted: np.dtype[Any]) -> bool:
    is_whole = array.dtype.kind in "biu"
    if not (is_whole or is_float(array.dtype)):
        return False
    if wanted.kind not in "biu":
        return is_float(wanted)
    if array.size == 0:
        return True
    least, most = (0, 1) if wanted.kind == "b" else (np.iinfo(wanted).min, np.iinfo(wanted).max)
    return is_whole and least <= int(array.min()) and int(array.max()) <= most


def by_name(example: ExampleLike, names: tuple[str, ...]) -> Mapping[str, Any]:
    if isinstance(example, Mapping):
        return example
    values = example if isinstance(example, tuple) else (example,)
    if len(values) != len(names):
        raise UsageError(f"expected a value for each of the sources {names}, got {len(values)}")
    return dict(zip(names, values, strict=True))


def as_sources(values: ExampleLike, schema: Schema) -> dict[str, Array | RaggedArray]:
    """An example's or a batch's values, in the types of the sources that `schema` has."""
    types = {source.name: source.dtype for source in schema.sources}
    named = by_name(values, tuple(types))
    for source in schema.sources:
        # They are an image file, which is decoded to the source's type.
        if len(source.shape) > 1 and isinstance(named.get(source.name), bytes):
            del types[source.name]
    return {name: _as_source(name, value, types.get(name)) for name, value in named.items()}


def own_sources(sources: Mapping[str, Any]) -> dict[str, Array | RaggedArray]:
    """A batch's values as arrays, where there is no schema: they keep their types."""
    if not isinstance(sources, Mapping):
        raise TypeError(f"sources: expected arrays by name, got {type(sources).__name__}")
    return as_sources(sources, Schema())


def _as_source(name: str, value: object, wanted: np.dtype[Any] | None) -> Array | RaggedArray:
    if isinstance(value, RaggedArray):
        return RaggedArray(as_array(value.values, wanted), value.shapes)
    return dense_source(name, value, wanted)


def dense_source(name: str, value: object, wanted: np.dtype[Any] | None = None) -> Array:
    try:
        return as_array(value, wanted)
    except ValueError as error:  # As for rows of different lengths.
        raise UsageError(f"source {name!r}: it makes no array: {error}") from error
