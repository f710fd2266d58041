"""What examples hold."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Final, Literal

import numpy as np
from numpy.typing import DTypeLike

from headrace import _core
from headrace._dtypes import as_dtype, is_supported
from headrace._errors import UsageError

# Stands in a shape for an axis whose length differs between examples. None does too.
varying: Final = -1

SourceKind = Literal[
    "image", "mask", "depth", "boxes", "points", "label", "text", "other", "unknown"
]
# Corners, a corner and the size, or the centre and the size; in pixels, or in parts of the image.
BoxFormat = Literal[
    "xyxy",
    "xywh",
    "cxcywh",
    "yxyx",
    "relative_xyxy",
    "relative_xywh",
    "relative_cxcywh",
    "relative_yxyx",
]


def shape_of(axes: Iterable[int | None]) -> tuple[int, ...]:
    return tuple(varying if axis is None else axis for axis in axes)


@dataclass(frozen=True, init=False, eq=False)
class SourceSpec:
    """What one example holds under one name; `shape` is without the batch axis.

    `is_padded` says that the varying axes differ only from batch to batch. Int64 ids are below
    `id_count`, where that is not 0. `columns` names the elements of a vector made from a table.

    `kind` decides what transformers do to it. `belongs_to` is the image that it annotates, or the
    boxes for which it has a row each. Data sets and streams fill both in where they are left out.
    `is_upright` says that it annotates its image as that is shown, after its EXIF turn. `kind` and
    the fields after it count in a comparison only if both sides have a kind.
    """

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    is_padded: bool
    id_count: int
    is_channels_last: bool
    columns: tuple[str, ...]
    kind: SourceKind | None
    belongs_to: str
    box_format: BoxFormat
    is_upright: bool | None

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
        kind: SourceKind | None = None,
        belongs_to: str = "",
        box_format: BoxFormat = "xyxy",
        is_upright: bool | None = None,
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
            kind=kind,
            belongs_to=belongs_to,
            box_format=box_format,
            is_upright=is_upright,
        )

    def _layout(self) -> tuple[object, ...]:
        ids = (self.id_count, self.columns)
        return (self.name, self.dtype, self.shape, self.is_padded, self.is_channels_last, *ids)

    def _meaning(self) -> tuple[object, ...]:
        return (self.kind, self.belongs_to, self.box_format, self.is_upright)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, SourceSpec):
            return NotImplemented
        is_undeclared = self.kind is None or other.kind is None
        means_the_same = is_undeclared or self._meaning() == other._meaning()
        return self._layout() == other._layout() and means_the_same

    def __hash__(self) -> int:
        return hash(self._layout())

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
    """The sources of a data set or a stream, and the class names in label order, if any.

    >>> image = hr.SourceSpec("features", np.uint8, (3, None, None))
    >>> print(hr.Schema([image, hr.SourceSpec("targets", np.int64)], classes=["cat", "dog"]))
    features: uint8 (3, ?, ?), targets: int64 ()
    """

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
