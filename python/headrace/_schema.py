"""What examples hold."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Final

import numpy as np
from numpy.typing import DTypeLike

from headrace import _core
from headrace._dtypes import as_dtype, is_supported
from headrace._errors import UsageError

# Stands in a shape for an axis whose length differs between examples. None does too.
varying: Final = -1


def shape_of(axes: Iterable[int | None]) -> tuple[int, ...]:
    return tuple(varying if axis is None else axis for axis in axes)


@dataclass(frozen=True, init=False)
class SourceSpec:
    """What one example holds under one name; `shape` is without the batch axis.

    `is_padded` says that the varying axes differ only from batch to batch. Int64 ids are below
    `id_count`, where that is not 0. `columns` names the elements of a vector made from a table.
    """

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    is_padded: bool
    id_count: int
    is_channels_last: bool
    columns: tuple[str, ...]

    def __init__(
        self,
        name: str,
        dtype: DTypeLike = "float32",
        shape: Iterable[int | None] = (),
        *,
        is_padded: bool = False,
        id_count: int = 0,
        is_channels_last: bool = False,
        columns: Iterable[str] = (),
    ) -> None:
        found = as_dtype(dtype)
        if not is_supported(found):
            raise UsageError(f"source {name!r}: expected integers, floats or bools, got {found}")
        vars(self).update(
            name=name,
            dtype=found,
            shape=shape_of(shape),
            is_padded=is_padded,
            id_count=id_count,
            is_channels_last=is_channels_last,
            columns=tuple(columns),
        )

    @property
    def has_fixed_shape(self) -> bool:
        """Whether no axis is `varying`."""
        return varying not in self.shape

    @property
    def is_ragged(self) -> bool:
        """Whether batches hold this source as a `RaggedArray`."""
        return not self.is_padded and not self.has_fixed_shape

    def __str__(self) -> str:
        return _core.source_text(self)


@dataclass(frozen=True, init=False)
class Schema:
    """The sources of a data set or a stream, and the class names in label order, if any."""

    sources: tuple[SourceSpec, ...]
    classes: tuple[str, ...]

    def __init__(self, sources: Iterable[SourceSpec] = (), classes: Iterable[str] = ()) -> None:
        vars(self).update(sources=tuple(sources), classes=tuple(classes))

    @property
    def names(self) -> tuple[str, ...]:
        """The sources' names, in order."""
        return tuple(source.name for source in self.sources)

    def __contains__(self, name: object) -> bool:
        return name in self.names

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __getitem__(self, name: str) -> SourceSpec:
        if name not in self:
            raise UsageError(f"schema: there is no source {name!r}, only {self.names}")
        return self.sources[self.names.index(name)]

    def __str__(self) -> str:
        return ", ".join(map(str, self.sources))
