"""Examples that can be read in any order, and the files that hold them."""

import operator
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, SupportsIndex, cast, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from headrace import _core, _parquet
from headrace._arrays import RaggedArray, own_sources
from headrace._arrow_data import ArrowData, arrow_options, open_arrow
from headrace._handle import Names, PathLike, native_of, wrap
from headrace._location import DiskCacheLike, StorageLike, access_options
from headrace._pickling import Remade, made_by, remaking
from headrace._schema import Schema

Task = Literal["automatic", "classes", "regression", "none", "tags"]


class Dataset(Remade[_core.Dataset]):
    """Examples that can be read in any order. Any number of threads and loaders may share one.

    `dataset[index]` reads an example, as a dictionary by source name, and a loop reads them all.
    Those read on the calling thread: a `Loader` is much faster. A slice, a list or an array of
    indices, or a mask of bools, gives a data set of those examples.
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
    def __getitem__(  # type: ignore[misc]  # To a type checker, any array can be an index.
        self, index: slice | Sequence[int] | NDArray[Any]
    ) -> "Dataset": ...

    @overload
    def __getitem__(self, index: SupportsIndex) -> dict[str, Any]: ...

    def __getitem__(self, index: Any) -> "dict[str, Any] | Dataset":
        if isinstance(index, tuple):
            raise TypeError("data set: it has one axis; give several indices as a list")
        if isinstance(index, slice):
            begin, end, step = index.indices(len(self))
            if step == 1:
                part = wrap(Dataset, _core.subset(self._native, begin, max(begin, end)), self)
                return made_by(part, operator.getitem, self, index)
            index = np.arange(begin, end, step)
        if np.ndim(index) > 0:
            rows = rows_asked_for(index, len(self))
            part = wrap(Dataset, _core.subset_at(self._native, rows), self)
            return made_by(part, operator.getitem, self, rows)
        example = self._native.example(_row(index, len(self)))
        return {name: values if values.ndim else values[()] for name, values in example.items()}

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (self[row] for row in range(len(self)))

    @property
    def schema(self) -> Schema:
        """What each example holds."""
        return self._native.schema()

    def key(self, index: SupportsIndex) -> str:
        """An example's path within the data set, or its row number in the original data."""
        return self._native.key(_row(index, len(self)))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self)} examples; {self.schema}>"


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """How to read a CSV, TSV or LIBSVM file, or a frame. What is left empty is found from it.

    `target` is a column, by the header's names or as "c0", "c1" and so on. It and `task`
    serve other data too, where `target` names a list's column, a NumPy array or a shard's field.
    `text_columns` are text even if their cells look like numbers. `missing` adds to the usual marks
    of a missing cell. `layout` takes the `table_layout` of the training data, to get the same
    sources and classes. Parsed rows past `memory_limit` bytes (256 MiB) go to a temporary file.
    `usual_missing=False` makes words of marks such as "NA". An error names any of the other options
    when the file needs it.
    """

    target: str = ""
    task: Task = "automatic"
    text_columns: Names = ()
    missing: Names = ()
    has_header: bool | None = None
    separator: str | None = None
    decimal_mark: str | None = None
    layout: str = ""
    memory_limit: int = 0
    workers: int = 0
    usual_missing: bool | None = None
    day_first: bool | None = None
    has_quotes: bool | None = None
    skip_totals: bool | None = None
    allow_unknown_words: bool = False


def open_options(
    access: dict[str, object],
    split: str = "",
    classes: Sequence[str] = (),
    table: TableOptions | None = None,
    format: str = "",
    encoding: str = "",
    first_label: int | None = None,
) -> dict[str, object]:
    return access | {
        "split": split,
        "classes": classes,
        "table": table or TableOptions(),
        "format": format,
        "encoding": encoding,
        "first_label": first_label,
    }


@remaking
def open(
    path: PathLike | ArrowData,
    *,
    split: str = "",
    classes: Sequence[str] = (),
    table: TableOptions | None = None,
    format: str = "",
    encoding: str = "",
    first_label: int | None = None,
    storage: StorageLike = None,
    disk_cache: DiskCacheLike = None,
    columns: Names = (),
    as_table: bool | None = None,
    root: PathLike = "",
) -> Dataset:
    """Opens a file or folder in any supported format, recognised by its content.

    It also takes a data frame, or anything else that `ArrowDataset` does. `columns`, `as_table` and
    `root` are for those and for Parquet, which needs pyarrow.

    `split` is the part to open where the data has several; by default `train`, or all of undivided
    data. For labels given by name, `classes` has them in label order, in place of the sorted names
    found: pass the training data's when opening validation data. For labels that are bare numbers,
    `first_label` is the number that stands for the first class. `format` and `encoding` overrule
    what the content suggests, and `account` says what was understood.

    `path` may be a URL, as a string. It is read through `storage` if there is one: a
    `RemoteStorage`, one of fsspec's file systems or a `Storage` of your own. `disk_cache` is the
    bytes to keep on a local disk, or `DiskCacheOptions`. The data set classes take both too.
    """
    is_path = isinstance(path, str | bytes | os.PathLike)
    places = [cast(PathLike, path), root] if is_path else [root]
    access = access_options(places, storage, disk_cache)
    options = open_options(access, split, classes, table, format, encoding, first_label)
    arrow = arrow_options(columns, as_table, root)
    if is_path:
        native = _core.open(places[0], _parquet.decode, options, arrow)
    else:
        native = open_arrow(path, options, arrow)
    dataset = object.__new__(Dataset)
    dataset._adopt(native, [access])
    return dataset


class ImageFolder(Dataset):
    """Images in a folder for each class, in Kaggle's flat `cat.0.jpg` layout, or unlabelled."""

    def __init__(
        self,
        folder: PathLike,
        *,
        split: str = "",
        classes: Sequence[str] = (),
        task: Task = "automatic",
        storage: StorageLike = None,
        disk_cache: DiskCacheLike = None,
    ) -> None:
        access = access_options([folder], storage, disk_cache)
        options = open_options(access, split, classes, TableOptions(task=task))
        self._adopt(_core.image_folder(folder, options), [access])


class DogsVsCats(Dataset):
    """Kaggle's Dogs vs Cats.

    `train` has cat 0 and dog 1, in a fixed shuffled order. `test` has no labels and is in numerical
    order.
    """

    def __init__(
        self,
        folder: PathLike,
        *,
        split: str = "",
        classes: Sequence[str] = (),
        storage: StorageLike = None,
        disk_cache: DiskCacheLike = None,
    ) -> None:
        access = access_options([folder], storage, disk_cache)
        self._adopt(_core.dogs_vs_cats(folder, open_options(access, split, classes)), [access])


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
        table: TableOptions | None = None,
        encoding: str = "",
        first_label: int | None = None,
        storage: StorageLike = None,
        disk_cache: DiskCacheLike = None,
    ) -> None:
        access = access_options([file, root], storage, disk_cache)
        listing = {"path_column": path_column, "label_column": label_column, "root": root}
        options = open_options(
            access, split, classes, table, encoding=encoding, first_label=first_label
        )
        self._adopt(_core.image_list(file, options, listing), [access])


class ImageFiles(Dataset):
    """The image files at `paths`, which are their keys. `targets` has a label for each, or none.

    Relative paths start from `root`. With `as_pillow`, each image has the pixels of
    `Image.open(path).convert("RGB")`, which applies no orientation and accepts damage. Where that
    cannot be promised, as for 16 bits, it is a bad one.
    """

    def __init__(
        self,
        paths: Iterable[PathLike],
        targets: ArrayLike = (),
        *,
        classes: Sequence[str] = (),
        root: PathLike = ".",
        as_pillow: bool = False,
        storage: StorageLike = None,
        disk_cache: DiskCacheLike = None,
    ) -> None:
        if isinstance(paths, str | os.PathLike):
            raise TypeError("paths: expected one for each image; use ImageFolder for a folder")
        listed = [os.fsdecode(path) for path in paths]
        access = access_options([root, *listed[:1]], storage, disk_cache)
        options = open_options(access, classes=classes)
        labels = np.asarray(targets).tolist()
        reading = {"root": root, "as_pillow": as_pillow}
        self._adopt(_core.image_files(listed, labels, options, reading), [access])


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
        target: str = "",
        task: Task = "automatic",
        encoding: str = "",
        first_label: int | None = None,
        storage: StorageLike = None,
        disk_cache: DiskCacheLike = None,
    ) -> None:
        paths: list[PathLike] = [shards] if isinstance(shards, str | os.PathLike) else [*shards]
        access = access_options(paths, storage, disk_cache)
        table = TableOptions(target=target, task=task)
        options = open_options(
            access, split, classes, table, encoding=encoding, first_label=first_label
        )
        self._adopt(_core.web_dataset(paths, options, extra_fields), [access])


class NpyDataset(Dataset):
    """NumPy's `.npy` files with a row for each example, read as they are needed.

    Images of uint8 get their channels first.
    """

    def __init__(
        self,
        features: PathLike,
        targets: PathLike | None = None,
        *,
        classes: Sequence[str] = (),
        task: Task = "automatic",
        first_label: int | None = None,
        storage: StorageLike = None,
        disk_cache: DiskCacheLike = None,
    ) -> None:
        access = access_options([features, targets], storage, disk_cache)
        options = open_options(
            access, "", classes, TableOptions(task=task), first_label=first_label
        )
        self._adopt(_core.npy_dataset(features, targets or "", options), [access])


class IdxDataset(Dataset):
    """MNIST's file format, gzipped or not, read into memory. Pictures get a channel axis."""

    def __init__(
        self,
        features: PathLike,
        targets: PathLike | None = None,
        *,
        storage: StorageLike = None,
        disk_cache: DiskCacheLike = None,
    ) -> None:
        access = access_options([features, targets], storage, disk_cache)
        options = open_options(access, "", (), TableOptions())
        self._adopt(_core.idx_dataset(features, targets or "", options), [access])


class H5PYDataset(Dataset):
    """One of Fuel's HDF5 files, read as it is needed.

    `split` may join several, as in "train+valid". `sources` picks and orders the sources; by
    default they are all that hold numbers, sorted by name. Integer `targets` with one value an
    example become int64.
    """

    def __init__(
        self,
        file: PathLike,
        *,
        split: str = "",
        classes: Sequence[str] = (),
        sources: Names = (),
        storage: StorageLike = None,
        disk_cache: DiskCacheLike = None,
    ) -> None:
        access = access_options([file], storage, disk_cache)
        self._adopt(
            _core.h5py_dataset(file, open_options(access, split, classes), sources), [access]
        )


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


def rows_asked_for(indices: ArrayLike, size: int) -> NDArray[np.uint64]:
    """The examples that indices or a mask stand for, as in NumPy, among `size` examples."""
    rows = np.asarray(indices)
    if rows.ndim != 1 or (rows.size > 0 and rows.dtype.kind not in "biu"):
        raise TypeError(
            "data set: expected a list of whole numbers or of bools, "
            f"got {rows.dtype} of the shape {rows.shape}"
        )
    if rows.dtype.kind == "b":
        if len(rows) != size:
            raise IndexError(f"data set: the mask has {len(rows)} values for {size} examples")
        return np.flatnonzero(rows).astype(np.uint64)
    if rows.size > 0:
        _row(rows.min(), size)
        _row(rows.max(), size)
    signed = rows.astype(np.int64)
    return np.where(signed < 0, signed + size, signed).astype(np.uint64)


def _row(index: SupportsIndex, size: int) -> int:
    row = operator.index(index)
    if not -size <= row < size:
        raise IndexError(f"data set: there is no example {row} among the {size}")
    return row % size
