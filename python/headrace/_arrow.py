"""Data frames, Arrow's tables and Hugging Face's data sets."""

from collections.abc import Sequence
from typing import Any

from headrace._arrow_data import ArrowData, arrow_options, open_arrow
from headrace._datasets import Dataset, TableOptions, open_options, table_with
from headrace._handle import Names, PathLike
from headrace._location import DiskCacheLike, StorageLike, access_options


class ArrowDataset(Dataset):
    """A pandas or Polars frame, an Arrow table, or a Hugging Face `Dataset` or `DatasetDict`.

    >>> frame = pandas.read_csv("houses.csv")  # doctest: +SKIP
    >>> houses = hr.ArrowDataset(frame, target="price")  # doctest: +SKIP

    Anything else with `__arrow_c_stream__` will do too, and is read to its end. The buffers are
    shared, not copied, so leave them unchanged. No example needs the GIL, and its key is its row
    number. `open` takes the same data, and treats Parquet's columns in the same way.

    `columns` are those to read beside the target, in their order. Two or more make a table, unless
    one holds images, their paths, bytes or lists; each then becomes a source. `as_table` overrules
    that. Relative paths of images start from `root`, and are read through `storage`. The other
    options are those of `open`.

    Durations, times of day, maps, unions, structs, lists of text, list views, run-end encoding,
    256-bit decimals, permuted tensors and extension types such as pandas's periods are not read.
    Each is a `DataError` that names its column, unless `columns` leaves that out.

    **A table** gives the sources, classes and batches of its CSV file, and takes the same options
    and layouts. So text is searched for numbers, dates and marks such as `?`, and a null or a NaN
    is a missing cell. Each row is made from the columns when it is fetched. The frame's types add
    these rules:

    - Numbers, decimals, dates and timestamps are taken as stored, so float32's 0.1 is
      0.10000000149. An infinity is an error, unless `missing` lists it.
    - A categorical or a `ClassLabel` is text as an input, even if it looks like numbers.
    - As the target, a pandas `Categorical`, a Polars `Enum` or an ordered dictionary gives its
      categories in their order, used or not. Other dictionaries, and chunks whose categories
      differ, give sorted classes.
    - A pandas index is read only if `columns` or `target` names it.

    **Otherwise each source** has its column's name, but the only image, or else the only array, is
    `features`. A null makes a bad example, except that a null float is NaN.

    - Bytes of image files, Hugging Face's `Image` and text that names image files are images. Under
      a name such as mask, annotation or depth, they have that kind.
    - Lists of numbers, nested or not, and tensors are arrays, whose axes vary only where the rows
      differ. Their types and channels are as for an `NpyDataset`.
    - Text and other bytes are vectors of uint8. A number or a flag is a scalar, and a date is the
      float64 days since 1970.
    - Beside images, columns of numbers and text are passed over, unless they are the target, are
      called caption, text or prompt, or are in `columns`. A column called split divides nothing.

    **Their target** is the first of these that there is, and two of one sort are an error: the
    column that `target` names; one called label or target; a `ClassLabel`; one called category, or
    with a word such as class or y in its name; and beside images alone, any other that is no id.
    Its classes come from the metadata as a table's do, or else as for an `ImageList`.

    **Hugging Face's data sets** keep their order and selection, and `with_format(columns=...)`. A
    label of -1 makes a bad example, or leaves no `targets` if all rows have it. The image modes L,
    RGB and RGBA are heeded, and the default is RGB. Each split of a `DatasetDict` gets the training
    split's classes or layout. Its files are mapped into memory, so their pages count as the
    process's until the system takes them back.
    """

    def __init__(
        self,
        data: ArrowData,
        *,
        split: str = "",
        classes: Sequence[str] = (),
        table: TableOptions | None = None,
        columns: Names = (),
        as_table: bool | None = None,
        root: PathLike = "",
        first_label: int | None = None,
        storage: StorageLike = None,
        disk_cache: DiskCacheLike = None,
        **table_options: Any,
    ) -> None:
        table = table_with(table, table_options)
        access = access_options([root], storage, disk_cache)
        options = open_options(access, split, classes, table, first_label=first_label)
        self._adopt(open_arrow(data, options, arrow_options(columns, as_table, root)), [access])
