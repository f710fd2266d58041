"""Examples that can be read in any order, and the files that hold them."""

import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, SupportsIndex, overload

from numpy.typing import ArrayLike

from headrace import _core
from headrace._arrays import RaggedArray, own_sources
from headrace._errors import UsageError
from headrace._handle import Handle, Names, PathLike, checked, native_of, wrap
from headrace._schema import Schema
from headrace._schemes import SequentialScheme


class Dataset(Handle[_core.Dataset]):
    """Examples that can be read in any order. Any number of threads and loaders may share one.

    `dataset[index]` reads an example, as a dictionary by source name, and a loop reads them all.
    Those are for a look: a `Loader` is much faster. `dataset[begin:end]` is a `subset`.
    """

    def __init_subclass__(cls) -> None:
        if "__getitem__" in vars(cls):
            raise TypeError(
                f"{cls.__name__}: a loader would not call its __getitem__; "
                "leave out the base, and give an instance to CustomDataset"
            )

    def __init__(self) -> None:
        raise TypeError("Dataset is only a base; use headrace.open, or CustomDataset for your own")

    def __len__(self) -> int:
        return self._native.size()

    @overload
    def __getitem__(self, index: SupportsIndex) -> dict[str, Any]: ...

    @overload
    def __getitem__(self, index: slice) -> "Dataset": ...

    def __getitem__(self, index: SupportsIndex | slice) -> "dict[str, Any] | Dataset":
        if not isinstance(index, slice):
            row = self._row(index)
            (example,) = subset(self, row, row + 1)
            return example
        begin, end, step = index.indices(len(self))
        if step != 1:
            raise UsageError(f"data set: a slice needs a step of 1, got {step}")
        return subset(self, begin, max(begin, end))

    def __iter__(self) -> Iterator[dict[str, Any]]:
        # These modules import this one.
        from headrace._loader import Loader
        from headrace._stream import DataStream

        if len(self) == 0:
            return
        with Loader(DataStream(self, SequentialScheme(1)), workers=1) as loader:
            for batch in loader:
                yield {name: rows[0] for name, rows in batch.items()}

    @property
    def schema(self) -> Schema:
        """What each example holds."""
        return self._native.schema()

    def key(self, index: SupportsIndex) -> str:
        """An example's path within the data set, or its row number in the original data."""
        return self._native.key(self._row(index))

    def _row(self, index: SupportsIndex) -> int:
        row = operator.index(index)
        if not -len(self) <= row < len(self):
            raise IndexError(f"data set: there is no example {row} among the {len(self)}")
        return row % len(self)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self)} examples; {self.schema}>"


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """How to read a CSV, TSV or LIBSVM file. What is left empty is found from the file.

    `target` is a column, by the header's names or as "c0", "c1" and so on; the last by default.
    `text_columns` are text even if their cells look like numbers. `missing` adds to the usual marks
    of a missing cell. `layout` takes the `table_layout` of the training data, to get the same
    sources and classes. Parsed rows past `memory_limit` bytes (256 MiB) go to a temporary file.
    """

    target: str = ""
    task: Literal["automatic", "classes", "regression", "none"] = "automatic"
    text_columns: Names = ()
    missing: Names = ()
    has_header: bool | None = None
    separator: str | None = None
    decimal_mark: str | None = None
    layout: str = ""
    memory_limit: int = 0
    workers: int = 0


def open_options(
    split: str = "", classes: Sequence[str] = (), table: TableOptions | None = None
) -> dict[str, object]:
    return {"split": split, "classes": classes, "table": table or TableOptions()}


def open(
    path: PathLike,
    *,
    split: str = "",
    classes: Sequence[str] = (),
    table: TableOptions | None = None,
) -> Dataset:
    """Opens a file or folder in any supported format, recognised by its content.

    `split` is the part to open where the data has several; by default `train`, or all of undivided
    data. For labels given by name, `classes` has them in label order, in place of the sorted names
    found: pass the training data's when opening validation data.
    """
    return wrap(Dataset, _core.open(path, open_options(split, classes, table)))


class ImageFolder(Dataset):
    """Images in a folder for each class, in Kaggle's flat `cat.0.jpg` layout, or unlabelled."""

    def __init__(self, folder: PathLike, *, split: str = "", classes: Sequence[str] = ()) -> None:
        self._adopt(_core.image_folder(folder, open_options(split, classes)))


class DogsVsCats(Dataset):
    """Kaggle's Dogs vs Cats.

    `train` has cat 0 and dog 1, in a fixed shuffled order. `test` has no labels and is in numerical
    order.
    """

    def __init__(self, folder: PathLike, *, split: str = "", classes: Sequence[str] = ()) -> None:
        self._adopt(_core.dogs_vs_cats(folder, open_options(split, classes)))


class ImageList(Dataset):
    """A CSV or TSV file with a row for each image: its path, and perhaps its label and its split.

    The columns, and the `root` that relative paths start from, are found if they are not given.
    """

    def __init__(
        self,
        file: PathLike,
        *,
        split: str = "",
        classes: Sequence[str] = (),
        path_column: str = "",
        label_column: str = "",
        root: PathLike = "",
    ) -> None:
        listing = {"path_column": path_column, "label_column": label_column, "root": root}
        self._adopt(_core.image_list(file, open_options(split, classes), listing))


class WebDataset(Dataset):
    """Tar shards in the WebDataset convention, read in place and in any order.

    The sources are a sample's images, `.npy` arrays and `.cls` label, and the bytes of
    `extra_fields`, such as "txt".
    """

    def __init__(
        self,
        shards: Iterable[PathLike],
        *,
        split: str = "",
        classes: Sequence[str] = (),
        extra_fields: Names = (),
    ) -> None:
        self._adopt(_core.web_dataset(shards, open_options(split, classes), extra_fields))


class NpyDataset(Dataset):
    """NumPy's `.npy` files with a row for each example, read as they are needed.

    Images of uint8 get their channels first.
    """

    def __init__(
        self, features: PathLike, targets: PathLike | None = None, *, classes: Sequence[str] = ()
    ) -> None:
        self._adopt(_core.npy_dataset(features, targets or "", open_options(classes=classes)))


class IdxDataset(Dataset):
    """MNIST's file format, gzipped or not, read into memory. Pictures get a channel axis."""

    def __init__(self, features: PathLike, targets: PathLike | None = None) -> None:
        self._adopt(_core.idx_dataset(features, targets or ""))


class H5PYDataset(Dataset):
    """One of Fuel's HDF5 files, read as it is needed.

    `split` may join several, as in "train+valid". `sources` picks and orders the sources; by
    default they are all that hold numbers, sorted by name. Integer `targets` with one value an
    example become int64.
    """

    def __init__(
        self, file: PathLike, *, split: str = "", classes: Sequence[str] = (), sources: Names = ()
    ) -> None:
        self._adopt(_core.h5py_dataset(file, open_options(split, classes), sources))


class ArrayDataset(Dataset):
    """Arrays in memory by source name, a row an example.

    Row-major arrays are shared, not copied: leave them unchanged. With `classes`, `targets` are
    int64 class numbers.
    """

    def __init__(
        self, sources: Mapping[str, ArrayLike | RaggedArray], *, classes: Sequence[str] = ()
    ) -> None:
        self._adopt(_core.array_dataset(own_sources(sources), classes))


def native_dataset(dataset: Dataset) -> _core.Dataset:
    return native_of(Dataset, dataset, "dataset")


def subset(dataset: Dataset, begin: int, end: int) -> Dataset:
    """The examples from `begin` up to, but without, `end`."""
    return wrap(Dataset, _core.subset(native_dataset(dataset), begin, end), dataset)


def concatenate(parts: Iterable[Dataset]) -> Dataset:
    """The examples of each part in turn; the parts must agree on sources, types and classes."""
    datasets = [checked(Dataset, part, "parts") for part in parts]
    return wrap(Dataset, _core.concatenate([part._native for part in datasets]), *datasets)


def ignore_orientation(dataset: Dataset) -> Dataset:
    """The same examples, with images not turned or mirrored as their EXIF orientation says."""
    return wrap(Dataset, _core.ignore_orientation(native_dataset(dataset)), dataset)


class Split(NamedTuple):
    """Two disjoint parts of a data set, each in the data set's order."""

    train: Dataset
    valid: Dataset


def split(dataset: Dataset, *, valid_fraction: float = 0.2, seed: int = 1) -> Split:
    """Deals the examples at random into two parts; the share held out is rounded to an example."""
    parts = _core.split(native_dataset(dataset), {"valid_fraction": valid_fraction, "seed": seed})
    return Split(*(wrap(Dataset, part, dataset) for part in parts))


def k_fold(dataset: Dataset, *, folds: int = 5, seed: int = 1) -> list[Split]:
    """Deals the examples at random into even folds, and gives a split with each fold held out."""
    splits = _core.k_fold(native_dataset(dataset), {"folds": folds, "seed": seed})
    return [Split(*(wrap(Dataset, part, dataset) for part in parts)) for parts in splits]
