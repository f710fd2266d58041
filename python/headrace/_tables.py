"""Tables, and fitting the transformers that make a model's inputs of their columns.

Those that learn from data are unfitted until `fit`, or your options, give them what they learn.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from headrace import _core
from headrace._datasets import Dataset, TableOptions, native_dataset, open_options, table_with
from headrace._handle import PathLike, wrap
from headrace._location import DiskCacheLike, StorageLike, access_options
from headrace._pickling import made_by
from headrace._pipeline import Pipeline, as_pipeline


class TableDataset(Dataset):
    """A CSV or TSV file, gzipped or not. The options are those of `open` and `TableOptions`.

    >>> hr.TableDataset("houses.csv", target="price").schema.names
    ('numbers', 'texts', 'targets')

    `numbers` is float64, with NaN for a missing cell. `texts` is int64, with each cell's key, or 0
    for a missing one. A source without columns is absent, and `SourceSpec.columns` has the others'
    names. `targets` is an int64 class number or a float32 quantity. An example's key is its row
    number. A row without a label is a bad example, and a table with no label in any row has no
    `targets`.

    **The target** is the column called label or target, or else the last. Opening asks for `target`
    if two have such names, or if a column called class, category, outcome or y is a rival. A y
    beside an x is a rival only if it is last. Text gives classes in byte order. Whole numbers give
    classes in numerical order if the column is called label, class or category, if there are only
    two different ones, or if there are up to 20 and at least twice as many rows. Other numbers are
    quantities. 2 and 2.0 are one class, and 007 and 7 are two. A lone negative label among others,
    as in -1, 0, 1 and 2, often stands for none, so it needs `task="classes"`, and is then the last
    class.

    **The shape** comes from the first 1,000 rows. A row is the header if it has words above
    numbers, or above other words that repeat. Columns without names are c0, c1 and so on, and a
    second x is x.1. All of these give the same examples as a clean file:

    - lines that end in LF, CRLF or CR, and blank lines anywhere;
    - a comma, semicolon, tab or bar between cells, with spaces around it, or after the last cell;
    - quotes around separators and line ends, and doubled quotes within quotes;
    - titles, notes and # comments above the data, the header again further down, and a last row
      called Total that has the columns' sums;
    - accents composed or not, no-break spaces for spaces, and true and false in any usual case;
    - a decimal point or comma, thousands set off by the other, a space or an apostrophe, exponents,
      one of the signs $, €, £, ¥ and ₹, 12% for 0.12, and (5) or 5- for -5.

    **Types** come from the whole file. A column of numbers or of dates holds numbers, and up to 5%
    of stray words in it are an error. It is text if different whole numbers would become one, as
    007 and 7 or very long ids would, or if it has a few whole numbers and words, as in 1, 2 and 3+.
    Anything else is text.

    **Dates** are the days since 1970 in UTC, with the time of day as a fraction. They may be
    written as 2024-01-31, 2024/01/31, 31.01.2024, 31/01/2024, 1/31/24, 31 Jan 2024 or Jan 31, 2024,
    and with a time, as in 2024-01-31T09:30:00+01:00 or 1/31/2024 9:30 PM. One date such as
    31/01/2024 shows the order of day and month for its whole column. A year of two digits lies from
    1969 to 2068.

    **The encoding** is UTF-8 if the first lines that are not ASCII are valid as that, and otherwise
    uchardet names it. Give `encoding` for UTF-16 without a byte-order mark, and wherever the
    account's is wrong, as it can be for a file with few letters beyond ASCII.

    **A text's key** will not change in any release. It is the XXH64, with seed 0, of the cell's
    UTF-8 in NFC, without any CRs before an LF, and with true and false in lower case. Where a
    transformer hashes a number, its key is that of its little-endian float64, with 0 for -0. A hash
    of 0 becomes 1. A `Cross` hashes its columns' keys, 8 bytes each and in the order named, and
    takes the unsigned remainder by `buckets`. There a column that has been through `Bucketize` has
    its id, in the last source that has one, as its key.

    **Memory.** Opening parses the file twice, in parallel, and stores 8 bytes a cell. The rows go
    to a temporary file if they exceed `memory_limit`. Without a limit, they also do if half of the
    available memory goes while they are parsed, as when eight ranks each open the table. That file
    has no name, and is in TMPDIR, or else /tmp, or /var/tmp if /tmp is in memory. Up to 64 MiB of
    the text columns' different words are kept, shared equally; a column with more can be hashed,
    but cannot get a vocabulary. A table at a URL is downloaded once on opening, with many requests
    at a time, and the copy is kept as the rows are until opening ends.
    """

    def __init__(
        self,
        file: PathLike,
        *,
        classes: Sequence[str] = (),
        table: TableOptions | None = None,
        encoding: str = "",
        storage: StorageLike = None,
        disk_cache: DiskCacheLike = None,
        **table_options: Any,
    ) -> None:
        access = access_options([file], storage, disk_cache)
        table = table_with(table, table_options)
        options = open_options(access, classes=classes, table=table, encoding=encoding)
        self._adopt(_core.table_dataset(file, options), [access])


class LibsvmDataset(Dataset):
    r"""LIBSVM's text, gzipped or not. The options are those of `open` and `TableOptions`.

    >>> from pathlib import Path
    >>> _ = Path("rows.svm").write_text("+1 3:0.5 12:1\n-1 7:2\n")
    >>> hr.LibsvmDataset("rows.svm")[0]["wide"].tolist()
    [3, 12]

    A line's indices are the ragged int64 `wide`, whose `id_count` is one more than the highest, and
    its values are the float32 `wide_weights`. Its label, if the lines have one, is read as a
    table's target, and several labels are an error. A qid is passed over, and with a `layout` so
    are indices past the training data's. Large files are kept as tables are, in 16 bytes a row and
    12 a pair.
    """

    def __init__(
        self,
        file: PathLike,
        *,
        classes: Sequence[str] = (),
        table: TableOptions | None = None,
        encoding: str = "",
        storage: StorageLike = None,
        disk_cache: DiskCacheLike = None,
        **table_options: Any,
    ) -> None:
        access = access_options([file], storage, disk_cache)
        table = table_with(table, table_options)
        options = open_options(access, classes=classes, table=table, encoding=encoding)
        self._adopt(_core.libsvm_dataset(file, options), [access])


def table_layout(dataset: Dataset) -> str:
    """How a table was read: its columns, their types, the target and the classes, as versioned
    JSON.

    With that as its `layout`, another file gets the same sources. It is empty for other data.

    >>> train = hr.open("adult.data")
    >>> hr.open("adult.test", layout=hr.table_layout(train)).schema == train.schema
    True

    - Columns are found by name, in any order and letter case, and the account lists any others.
      Where either file has no header, they go by position. The target may be absent or empty.
    - A label matches a class by name, by value, or else in spite of letter case and a final full
      stop. Any other label is a `DataError`.
    - The encoding, the separator, the decimal mark and the way of writing dates may differ, but not
      a column's currency.
    - A `Vocabulary` refuses a column if it knows at most a tenth of its cells, judging by 20 to 500
      of them, since that is mostly another spelling. `allow_unknown_words` accepts it.
    - A layout that 0.1.0 saved reads cells as that release did: dates are words, and no-break
      spaces and a row of totals stay.
    """
    return _core.table_layout(native_dataset(dataset))


@dataclass(frozen=True)
class TargetScale:
    """A target in the file's units is `mean + deviation * target`."""

    mean: float
    deviation: float


def target_scale(fitted: Pipeline | str) -> TargetScale:
    """What takes predictions back to the file's units, after a `StandardizeTargets`, if any.

    >>> hr.target_scale("standardize_targets(mean=200, deviation=50)")
    TargetScale(mean=200.0, deviation=50.0)
    """
    return _core.target_scale(as_pipeline(fitted)._native)


def fit(pipeline: Pipeline | str, train: Dataset) -> Pipeline:
    """The pipeline, with each transformer that learns from data fitted to `train`.

    >>> train = hr.open("adult.data")
    >>> fitted = hr.fit("standardize | vocabulary", train)
    >>> "features" in (hr.DataStream(train, hr.ShuffledScheme(32)) | fitted).schema
    True

    Bad examples are passed over. The result's text holds all that was learnt, and parses back
    exactly. An unfitted transformer in a stream is a `UsageError`.
    """
    unfitted = as_pipeline(pipeline)
    fitted = wrap(Pipeline, _core.fit(unfitted._native, native_dataset(train)), unfitted)
    return made_by(fitted, fit, unfitted, train) if fitted._kept else fitted


@dataclass(frozen=True, kw_only=True)
class ColumnChoice:
    """What is made of a column, for people: "standardized", or "left out: constant"."""

    name: str
    use: str


@dataclass(frozen=True, kw_only=True)
class Preprocessing:
    """A `pipeline` that is still to be given to `fit`, and the columns in the file's order."""

    pipeline: Pipeline
    columns: list[ColumnChoice]
    _summary: str = field(repr=False)

    def __str__(self) -> str:
        return self._summary


def choose_preprocessing(train: Dataset) -> Preprocessing:
    """Looks through a table's training data, and chooses what to make of each column.

    >>> train = hr.open("adult.data")
    >>> pipeline = hr.fit(hr.choose_preprocessing(train).pipeline, train)

    `train` uses it where it is given no pipeline. No usable column is a `DataError`. The rules are:

    - An empty or constant column is left out.
    - Text is left out as names or free text if its cells all differ, or if more than half of them
      and over 20 do.
    - Whole numbers that are named like id, user_id or OrderId are left out if as many differ, and
      are otherwise treated as text.
    - A first column of 20 or more different whole numbers is left out as row numbers if they fill a
      third of their range, and rise or have no name, unless there is no other input.
    - Other text gets `vocabulary(min_count=2)`, or past 10,000 words `hash_buckets` of 65,536.
    - Other numbers get `standardize`. With 400 rows or more and up to 64 such columns, they also
      get `bucketize`, with a bucket for each 100 rows, up to 16.
    - Of the pairs of vocabularies that have 100 rows for each combination, the 8 with the most
      combinations get `cross`.
    - A target that is a quantity gets `standardize_targets`.
    """
    pipeline, columns, summary = _core.choose_preprocessing(native_dataset(train))
    return Preprocessing(pipeline=wrap(Pipeline, pipeline), columns=columns, _summary=summary)
