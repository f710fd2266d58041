"""Data frames, Arrow's tables and Hugging Face's data sets."""

from collections.abc import Sequence

from headrace._arrow_data import ArrowData, arrow_options, open_arrow
from headrace._datasets import Dataset, TableOptions, open_options
from headrace._handle import Names, PathLike
from headrace._location import DiskCacheLike, StorageLike, access_options


class ArrowDataset(Dataset):
    """A pandas or Polars frame, an Arrow table, or a Hugging Face `Dataset` or `DatasetDict`.

    Anything else with `__arrow_c_stream__` will do too, and is read to its end. The buffers are
    shared, not copied: leave them unchanged.

    Columns of numbers, dates and words make a table, as a CSV file does. With images, bytes or
    lists among them, each column that is read becomes a source; `as_table` overrules that.
    `columns` are those to read, beside the target. Images that are given by relative paths are
    looked for in `root`, through `storage`. The other options are those of `open`.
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
    ) -> None:
        access = access_options([root], storage, disk_cache)
        options = open_options(access, split, classes, table, first_label=first_label)
        self._adopt(open_arrow(data, options, arrow_options(columns, as_table, root)), [access])
