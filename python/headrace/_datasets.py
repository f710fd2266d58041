"""Examples that can be read in any order, and `open`, which tells their format."""

import operator
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, SupportsIndex, cast, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from headrace import _core, _parquet
from headrace._arrow_data import ArrowData, arrow_options, open_arrow
from headrace._errors import UsageError
from headrace._handle import Names, PathLike, checked, native_of, wrap
from headrace._location import DiskCacheLike, StorageLike, access_options
from headrace._pickling import Remade, made_by, remaking
from headrace._schema import Schema

Task = Literal["automatic", "classes", "regression", "none", "tags"]


class Dataset(Remade[_core.Dataset]):
    """Examples that can be read in any order. Any number of threads and loaders may share one.

    `dataset[index]` reads an example, as a dictionary by source name, and a loop reads them all.
    Both read on the calling thread, so train from a `Loader`, which gives the same values much
    faster. A slice, a list or an array of indices, or a mask of bools, picks examples as in NumPy,
    and gives a data set.

    >>> data = hr.open("dogs-vs-cats/train")
    >>> sorted(data[0])
    ['features', 'targets']
    >>> len(data[[0, 2, 2]])
    3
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

    `open` takes each field as a keyword too, so you need this class only to keep options for
    several files. Where a file has two reasonable readings, the error names the option that
    chooses. Each field's flag in the command is in brackets.

    >>> options = hr.TableOptions(target="price", text_columns="rooms")
    >>> hr.account(hr.open("houses.csv", table=options)).target
    'price'

    - `target` (`--target`) is the column to predict, by the header's names or as "c0", "c1" and so
      on. In other data it names a list's column, a NumPy array, a shard's field or a set of
      annotations.
    - `task` (`--task`) says what `targets` are, in any format: "classes", "regression", "tags" or
      "none". `open` describes each. With "none", every column of a table is an input.
    - `text_columns` (`--text-column`) are text even if their cells look like numbers or dates.
    - `missing` (`--missing`) adds to the usual marks of a missing cell. Those are an empty cell,
      `?`, `NA`, `N/A`, `n/a`, `NaN`, `nan`, `NULL`, `null`, and a spreadsheet's errors such as
      `#DIV/0!`.
    - `usual_missing` (`--usual-missing`) says whether those marks count; an empty cell always does.
      By default they count, but `NA` is a word in a column of text if it is in quotes, if
      `text_columns` names the column, or if an input column leaves other cells out in another way.
    - `has_header` (`--header`) says whether a row names the columns. True also passes over lines
      above the header that look like rows.
    - `separator` (`--separator`) is the character between cells, and `decimal_mark`
      (`--decimal-mark`) is the "." or "," that starts a fraction.
    - `day_first` (`--day-first`) says whether 01/02/2024 is in February.
    - `has_quotes` (`--quotes`) says whether quotes enclose cells, or are plain characters.
    - `skip_totals` (`--skip-totals`) says whether a last row that looks like totals is left out.
    - `layout` takes the `table_layout` of the training data, to get the same sources and classes
      from this file. It overrules `target`, `text_columns`, and any `task` but "none".
    - `allow_unknown_words` (`--allow-unknown-words`) lets a `Vocabulary` take a column of a file
      with a `layout` although it knows hardly any of its words.
    - `memory_limit` is the size past which parsed rows go to a temporary file. By default it is a
      quarter of the available memory, and at least 16 MiB. The command uses half of
      `--memory-budget`, if that is given.
    - `workers` (`--workers`) is the number of threads that parse: by default one for each core, up
      to 16.
    """

    target: str = ""
    task: Task = "automatic"
    text_columns: Names = ()
    missing: Names = ()
    has_header: bool | None = None
    separator: str | None = None
    decimal_mark: str | None = None
    layout: str = ""
    memory_limit: int | str = 0
    workers: int = 0
    usual_missing: bool | None = None
    day_first: bool | None = None
    has_quotes: bool | None = None
    skip_totals: bool | None = None
    allow_unknown_words: bool = False


def table_with(table: TableOptions | None, keywords: Mapping[str, Any]) -> TableOptions:
    """`table`, with the fields that were given as keywords in place of its own."""
    if unknown := keywords.keys() - {field.name for field in fields(TableOptions)}:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    if table is None:
        return TableOptions(**keywords)
    return replace(checked(TableOptions, table, "table"), **keywords)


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
    path_column: str = "",
    **table_options: Any,
) -> Dataset:
    """Opens a file, a folder or a data frame in any supported format, recognised by its content.

    >>> pets = hr.open("PetImages")
    >>> pets.schema.classes
    ('Cat', 'Dog')
    >>> houses = hr.open("houses.csv", target="price")

    `account` says what was understood. Where the data has two reasonable readings, opening fails
    with a `DataError` that names the option for each.

    - `split` is the part to open. By default it is "train", which is also all of undivided data.
    - `classes` has the names in label order, in place of the sorted names found. Pass the training
      data's when opening validation data, which may then lack some. Any other class is a
      `DataError`.
    - `first_label` is the bare number that stands for the first of the classes, by default 0.
    - `format` overrules what the content suggests. It is one of "pack", "fuel", "idx", "image",
      "image_folder", "masks", "yolo", "voc", "coco", "captions", "zip", "tar", "web_dataset",
      "npy", "cifar", "libsvm", "image_list", "table" and "parquet".
    - `encoding` is that of a table, a list or the names in an archive, as `iconv -l` lists it.
    - `root` is where the relative paths start in a list, a frame, Parquet or COCO's JSON file, and
      `path_column` is a list's column of paths.
    - `columns` and `as_table` are for frames and Parquet, as `ArrowDataset` describes.
    - `storage` is what the data is read through: a `RemoteStorage`, one of fsspec's file systems or
      a `Storage` of your own. A URL needs none, but must be a string.
    - `disk_cache` is the size to keep on a local disk, or `DiskCacheOptions`.
    - Any other keyword, such as `target`, `task` or `missing`, is a field of `TableOptions`, and
      overrules that of `table`.

    A folder that holds several kinds of data is read as the first of these: Hugging Face's Parquet
    shards, IDX files, annotated images, two or more images, `.npy` files, tar files, ZIP files,
    CIFAR's batches, and other Parquet files.

    **Tasks.** "classes" makes int64 class numbers of names, of whole numbers of any type and of
    one-hot rows. If any number is outside 0 to 65,535, each different one is a class, in numerical
    order. "regression" makes float32 of numbers, of vectors, and of classes that are called by
    numbers. "tags" is for a list of images, and gives a float32 vector with a 1 for each class that
    the example has. "none" gives no `targets`. Without a task, arrays that are no class numbers
    keep their stored values.

    **Bare numbers** count `classes` from `first_label`, unless the classes are themselves numbers,
    as the folders 1, 10 and 2 are; those are matched by name. The order of `classes` is taken as
    meant, unless it is byte order and the numbers in the names contradict it, as in class_1,
    class_10, class_2.

    **ZIP and tar archives** give the splits, classes, order, keys and pixels of their unpacked
    folder. In a folder of archives, a word of each one's path may name its split, as in val.zip or
    imagenet-train-0007.tar; either all have such a word or none has. A split is one ZIP file or any
    number of tar files. Tar files of loose images that are named for classes, as ImageNet's
    n01440764.tar is, give those classes, also within one outer tar file. Names that differ only in
    a number or a short ending are shards without labels, unless the task is "classes". Other
    archives and lists inside an archive are passed over, and a member's path may have up to 4,096
    bytes and 100 parts.

    - A ZIP file may have stored and deflated members, and ZIP64. Opening reads its directory, of up
      to 1 GiB. Each member's CRC-32 and name are checked whenever it is read, and a failure is one
      bad example. A deflated member is inflated whole at each read. Encryption, other compression
      methods, and split or self-extracting archives are refused.
    - A tar file may be ustar, GNU or pax, have hard links, or be several that were joined with
      `cat`. Opening reads and checks every header and the end marker; the format has no checksum of
      contents. Compression, symbolic links, sparse files, and over 4 MiB of zeros in place of a
      header are refused.

    **CIFAR-10 and CIFAR-100** are read in their binary version: the unpacked folder with its
    splits, the folder above it, or one batch. The classes have the names in batches.meta.txt or
    fine_label_names.txt, or else numbers. For CIFAR-100's coarse labels, give `target="coarse"`, or
    their 20 names as `classes`. A missing batch, a partial row, a label out of range and the
    pickled Python version are errors.

    **A pack** is undivided, whichever split it was made from. `classes` renumbers its labels by
    name. If its own classes are bare numbers, as from an IDX file, and `classes` has none of those,
    it names them instead.
    """
    is_path = isinstance(path, str | bytes | os.PathLike)
    places = [cast(PathLike, path), root] if is_path else [root]
    access = access_options(places, storage, disk_cache)
    table = table_with(table, table_options)
    options = open_options(access, split, classes, table, format, encoding, first_label)
    arrow = arrow_options(columns, as_table, root)
    if path_column:
        if not is_path or columns or as_table is not None:
            raise UsageError("path_column is for a list's file; a frame or Parquet takes columns")
        listing = {"path_column": path_column, "label_column": "", "root": root}
        native = _core.image_list(places[0], options, listing)
    elif is_path:
        native = _core.open(places[0], _parquet.decode, options, arrow)
    else:
        native = open_arrow(path, options, arrow)
    dataset = object.__new__(Dataset)
    dataset._adopt(native, [access])
    return dataset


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
