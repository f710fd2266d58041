"""Some examples, as named arrays."""

from collections.abc import Iterator, Mapping
from typing import Any

from numpy.typing import ArrayLike

from headrace import _core
from headrace._arrays import Array, ExampleLike, RaggedArray, as_sources, own_sources
from headrace._dtypes import dtype_name
from headrace._errors import UsageError
from headrace._schema import Schema


class Batch(Mapping[str, Array | Any]):
    """Maps source names to arrays with a row for each example.

    >>> batch = hr.Batch({"features": np.zeros((4, 3)), "targets": [0, 1, 1, 0]})
    >>> batch.size, list(batch), batch["features"].shape
    (4, ['features', 'targets'], (4, 3))

    A source is a NumPy array, or a `RaggedArray` where its rows differ in shape. A loader's arrays
    are its own buffers, not copies. They are yours to keep and change, and may outlive the loader:
    their memory serves a later batch only once the last view of them is gone.

    A bfloat16 array has the type `headrace.bfloat16`. That is the type from `ml_dtypes` if you have
    installed it, and otherwise two opaque bytes. Either way, `torch.from_dlpack` shares the array,
    and copies a slice that has gaps. Your own arrays of bools become uint8, unless a schema or a
    `Mapping` declares bool.
    """

    __slots__ = ("_arrays", "_native")

    def __init__(self, sources: Mapping[str, ArrayLike | RaggedArray]) -> None:
        """A batch of your own, which shares the arrays; they need equal numbers of rows."""
        self._arrays = own_sources(sources)
        self._native = _core.batch(self._arrays)

    @property
    def size(self) -> int:
        """The number of examples. As for a dictionary, `len` gives the number of sources."""
        return self._native.size()

    def example_keys(self) -> list[str]:
        """Each example's path within its data set, or its row number."""
        return self._native.keys()

    def ragged(self, name: str) -> RaggedArray:
        """A source that is known to be ragged; a dense one is a `UsageError`."""
        source = self[name]
        if not isinstance(source, RaggedArray):
            raise UsageError(f"batch: {name!r} is dense; ask for batch[{name!r}]")
        return source

    def __getitem__(self, name: str) -> Array | Any:
        if name not in self._arrays:
            raise KeyError(f"the batch has no source {name!r}, only {tuple(self)}")
        return self._arrays[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)

    def __getstate__(self) -> dict[str, Array | RaggedArray]:
        return self._arrays

    def __setstate__(self, arrays: dict[str, Array | RaggedArray]) -> None:
        self._arrays = arrays
        self._native = _core.batch(arrays)

    def __repr__(self) -> str:
        sources = (
            f"{name}: {dtype_name(array.dtype)} {getattr(array, 'shape', 'ragged')}"
            for name, array in self._arrays.items()
        )
        return f"<Batch of {self.size} examples; {', '.join(sources)}>"


def wrap_batch(native: _core.Batch) -> Batch:
    batch = object.__new__(Batch)
    batch._native = native
    batch._arrays = native.arrays()
    return batch


def native_batch(examples: ExampleLike, schema: Schema) -> _core.Batch:
    """A batch of your own gets the schema's types. One that has them already is not copied."""
    if isinstance(examples, Batch):
        shared = (source for source in schema.sources if source.name in examples._arrays)
        if all(examples[source.name].dtype == source.dtype for source in shared):
            return examples._native
    return _core.batch(as_sources(examples, schema))
