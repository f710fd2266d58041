"""Your own data sets, generators and transformers.

Headrace's threads call them, holding the GIL. What they raise reaches the loop over the loader,
with its traceback and a note that names the example.
"""

import collections.abc
import functools
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import DTypeLike

from headrace import _core
from headrace._arrays import Array, ExampleLike, as_array, as_sources, by_name, dense_source
from headrace._batch import Batch, native_batch
from headrace._datasets import Dataset
from headrace._dtypes import as_dtype
from headrace._errors import DataError, UsageError
from headrace._handle import Names
from headrace._pickling import Remade
from headrace._pipeline import Transformer
from headrace._schema import Schema, SourceSpec, shape_of, varying
from headrace._torchvision import refuse_transform, watched


class _Context:
    def __init__(self, seed: int, stop: _core.StopToken) -> None:
        self._seed = seed
        self._stop = stop

    @functools.cached_property
    def random(self) -> np.random.Generator:
        """Draws that follow the stream's seed and the epoch, and in a `Mapping` the example."""
        return np.random.default_rng(self._seed)

    @property
    def stop_requested(self) -> bool:
        """Whether the result is no longer wanted, so that a slow function can return early."""
        return self._stop.stop_requested()


class MappingContext(_Context):
    """What a `Mapping`'s function may ask about its call; `key` names the example."""

    def __init__(self, seed: int, stop: _core.StopToken, key: str) -> None:
        super().__init__(seed, stop)
        self.key = key


class GeneratorContext(_Context):
    """What a generator's function may ask about its call; `epoch` counts from 0."""

    def __init__(self, seed: int, stop: _core.StopToken, epoch: int) -> None:
        super().__init__(seed, stop)
        self.epoch = epoch


def _name_of(function: object, usual: str) -> str:
    if not callable(function):
        raise TypeError(f"{usual}: expected a function, got {type(function).__name__}")
    name = getattr(function, "__name__", "")
    return name if name.isidentifier() else usual


class Mapping(Transformer):
    """Applies your function to each example's array, which the function owns and may change.

    >>> data = hr.ArrayDataset({"features": np.arange(3.0)})
    >>> stream = hr.DataStream(data, hr.SequentialScheme(3)) | hr.Mapping(lambda x: 2 * x)
    >>> next(iter(hr.Loader(stream)))["features"].tolist()
    [0.0, 2.0, 4.0]

    Give the result's `dtype` and `shape` where they are not the input's. Numbers are converted to a
    declared float type, and integers to any integer type that they fit, or to bool if they are 0
    and 1. Any other difference is an error. `name`, by default the function's, stands for it in
    errors and profiles, and keys its draws. With `with_context`, it gets a `MappingContext` too.

    With `whole_example`, it gets a dictionary of `which_sources`, by default all, and returns one
    of those that it changes or adds. `adds` declares the new sources, and any whose type or shape
    it changes.

    Workers call it concurrently, ahead of the consumer and at times twice for one example, so its
    result must depend on its arguments alone. Its time in a profile includes the waits for the GIL.

    A transform of torchvision's or timm's is refused: `headrace.torch.convert` takes those.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        *,
        name: str | None = None,
        dtype: DTypeLike | None = None,
        shape: Iterable[int | None] | None = None,
        which_sources: Names = (),
        with_context: bool = False,
        whole_example: bool = False,
        adds: Iterable[SourceSpec] = (),
    ) -> None:
        own_name = _name_of(function, "mapping")
        refuse_transform(function)
        function = watched(function)
        added = list(adds)
        declared = None if dtype is None else as_dtype(dtype)

        def call(value: object, seed: int, stop: _core.StopToken, key: str) -> Any:
            return function(value, *((MappingContext(seed, stop, key),) if with_context else ()))

        def apply(array: Array, *context: Any) -> Array:
            return as_array(call(array, *context), declared or array.dtype)

        def apply_to_example(example: dict[str, Array], *context: Any) -> dict[str, Array]:
            types = {source: array.dtype for source, array in example.items()}
            types.update((source.name, source.dtype) for source in added)
            result = call(example, *context)
            if not isinstance(result, collections.abc.Mapping):
                raise TypeError(f"expected a dictionary of sources, got {type(result).__name__}")
            return {key: dense_source(key, value, types.get(key)) for key, value in result.items()}

        options = {
            "name": name or own_name,
            "dtype": declared,
            "shape": None if shape is None else shape_of(shape),
            "which_sources": which_sources,
            "adds": added,
        }
        if whole_example:
            self._adopt(_core.example_mapping(apply_to_example, options), [apply_to_example])
        else:
            self._adopt(_core.mapping(apply, options), [apply])


class Filter(Transformer):
    """Keeps the examples for which your function is true, and fills the batches up again.

    >>> data = hr.ArrayDataset({"features": np.arange(5)})
    >>> even = hr.Filter(lambda example: example["features"] % 2 == 0)
    >>> stream = hr.DataStream(data, hr.SequentialScheme(2)) | even
    >>> [batch["features"].tolist() for batch in hr.Loader(stream)]
    [[0, 2], [4]]

    It gets a dictionary of `which_sources`, by default all, and is called as a `Mapping`'s is. The
    other sources are decoded only for the examples that pass. The stream becomes sequential.
    """

    def __init__(
        self,
        keep: Callable[[dict[str, Array]], object],
        *,
        name: str | None = None,
        which_sources: Names = (),
    ) -> None:
        own_name = _name_of(keep, "filter")

        def decide(example: dict[str, Array]) -> bool:
            return bool(keep(example))

        options = {"name": name or own_name, "which_sources": which_sources}
        self._adopt(_core.filter(decide, options), [decide])


class ExampleReader(Protocol):
    """Anything with a length and an example for each index, such as a PyTorch data set."""

    def __len__(self) -> int: ...

    def __getitem__(self, index: int, /) -> Any: ...


class CustomDataset(Dataset):
    """A data set over a reader of your own, which several threads call at once.

    >>> pairs = [(np.full(4, number, np.float32), number % 2) for number in range(10)]
    >>> print(hr.CustomDataset(pairs, classes=["even", "odd"]).schema)
    features: float32 (4), targets: int64 ()

    An example is a dictionary by source name, or a tuple in the schema's order. Without a `schema`,
    all must be like the first, whose tuple holds `features` and `targets`. For an image, a mask
    or a depth map, `bytes` are a file, which is decoded without the GIL. Numbers become a
    declared float type, and integers any integer type that they fit, or bool if they are 0 and 1.
    Any other difference from the declared type or shape is an error.

    Raise `DataError` for an example that `on_error` may leave out. `keys` name the examples in
    batches and errors, and `name`, by default the reader's class, names the data set in profiles.
    If the reader `blocks` on a disk or a network, a loader makes many calls at a time, apart from
    its workers.

    `deterministic` says whether an index gives the same example every time, as it must for a run to
    repeat. If you do not say, a loader's cache serves an example only once two epochs have given
    the same, and serves none once any has differed.
    """

    def __init__(
        self,
        reader: ExampleReader,
        schema: Schema | None = None,
        *,
        classes: Sequence[str] = (),
        keys: Iterable[str] = (),
        blocks: bool = True,
        name: str | None = None,
        deterministic: bool | None = None,
    ) -> None:
        found = schema or _schema_of_first(reader)
        declared = Schema(found.sources, tuple(classes) or found.classes)

        def get(index: int) -> object:
            try:
                return as_sources(reader[index], declared)
            except DataError as error:
                # Only its message goes on, since the example may be skipped.
                origin = traceback.extract_tb(error.__traceback__)[-1]
                return f"{error} (raised at {origin.filename}:{origin.lineno})"

        names = list(keys)
        if names and len(names) != len(reader):
            raise UsageError(f"custom data set: {len(names)} keys for {len(reader)} examples")
        options = {"name": name or type(reader).__name__, "deterministic": deterministic}
        self._adopt(_core.custom_dataset(len(reader), declared, get, names, blocks, options), [get])


def _schema_of_first(reader: ExampleReader) -> Schema:
    if len(reader) == 0:
        raise UsageError("custom data set: an empty one needs a schema")
    first = reader[0]
    count = len(first) if isinstance(first, tuple) else 1
    if count > 2:
        raise UsageError(f"custom data set: tuples of {count} need a schema to name their values")
    named = by_name(first, ("features", "targets")[:count])
    return Schema(_spec_of(name, value) for name, value in named.items())


def _spec_of(name: str, value: Any) -> SourceSpec:
    if isinstance(value, bytes):
        return SourceSpec(name, np.uint8, (3, varying, varying))
    array = dense_source(name, value)
    is_python_float = array.dtype == np.float64 and not hasattr(value, "dtype")
    return SourceSpec(name, np.float32 if is_python_float else array.dtype, array.shape)


class Generator(Remade[_core.Generator]):
    """Examples from your function, for a `DataStream`.

    >>> schema = hr.Schema([hr.SourceSpec("number", "int64")])
    >>> stream = hr.DataStream(hr.Generator(schema, lambda: range(3)), hr.SequentialScheme(2))
    >>> [batch["number"].tolist() for batch in hr.Loader(stream)]
    [[0, 1], [2]]

    Each loop over a loader calls `function` anew on a thread of its own, and iterates over the
    result until that ends the epoch. An item is a `Batch` of any size, or one example: a dictionary
    by source name, a tuple in the schema's order, or the only source's value. With `with_context`,
    the function gets a `GeneratorContext`. `capacity` is the most batches that it makes ahead of
    the consumer.

    Beginning another loop, calling `set_epoch` or dropping the loader stops it, and waits for that.
    What it raises reaches the loop after the examples before it. After a `Filter` or a `Batching`,
    those of a batch that was not yet full come only if you go on past the error.
    """

    def __init__(
        self,
        schema: Schema,
        function: Callable[..., Iterable[ExampleLike]],
        *,
        capacity: int = 8,
        with_context: bool = False,
    ) -> None:
        if not callable(function):
            raise TypeError("generator: expected a function to call for each epoch, not its result")

        # The loader's thread waits between these calls, and not inside one. A running frame would
        # keep alive all that it refers to, which may be the loader.
        running: dict[int, tuple[Iterable[ExampleLike], Iterator[ExampleLike]]] = {}

        def start(seed: int, stop: _core.StopToken, epoch: int) -> None:
            items = function(*((GeneratorContext(seed, stop, epoch),) if with_context else ()))
            running[threading.get_ident()] = items, iter(items)

        def advance() -> object:
            _, rest = running[threading.get_ident()]
            try:
                item = next(rest)
            except StopIteration:
                return None
            if isinstance(item, Batch):
                return native_batch(item, schema)
            return as_sources(item, schema)

        def finish() -> None:
            items, _ = running.pop(threading.get_ident())
            if isinstance(items, collections.abc.Generator):
                items.close()

        native = _core.generator(schema, start, advance, finish, {"capacity": capacity})
        self._adopt(native, [start, advance, finish])
