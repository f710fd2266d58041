"""Tables, and the transformers that make a model's inputs of their columns.

Those that learn from data are unfitted until `fit`, or your options, give them what they learn.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field

from headrace import _core
from headrace._datasets import Dataset, TableOptions, native_dataset, open_options
from headrace._handle import Names, PathLike, wrap
from headrace._pipeline import Pipeline, Transformer, as_pipeline


class TableDataset(Dataset):
    """A CSV or TSV file, gzipped or not.

    Its sources are float64 `numbers`, int64 hashes of `texts`, and `targets`.
    """

    def __init__(
        self, file: PathLike, *, classes: Sequence[str] = (), table: TableOptions | None = None
    ) -> None:
        self._adopt(_core.table_dataset(file, open_options(classes=classes, table=table)))


class LibsvmDataset(Dataset):
    """LIBSVM's text, gzipped or not: indices are the ragged `wide`, and values `wide_weights`."""

    def __init__(
        self, file: PathLike, *, classes: Sequence[str] = (), table: TableOptions | None = None
    ) -> None:
        self._adopt(_core.libsvm_dataset(file, open_options(classes=classes, table=table)))


def table_layout(dataset: Dataset) -> str:
    """How a table was read, for `TableOptions.layout`. It is empty for any other data."""
    return _core.table_layout(native_dataset(dataset))


@dataclass(frozen=True)
class Standardize(Transformer):
    """Adds (x - mean) / deviation to the float32 `features`, or 0 for a missing cell.

    No `columns` means all that hold numbers. `means` and `deviations` are learnt.
    """

    _name = "standardize"
    columns: Names = ()
    _: KW_ONLY
    means: Sequence[float] = ()
    deviations: Sequence[float] = ()


@dataclass(frozen=True)
class Bucketize(Transformer):
    """Adds an id for each column: one for a missing cell, and then one for each bucket.

    No `columns` means all that hold numbers. `boundaries` are learnt, for at most `buckets`.
    """

    _name = "bucketize"
    columns: Names = ()
    _: KW_ONLY
    buckets: int = 16
    boundaries: Sequence[Sequence[float]] = ()
    into: Names = ("wide",)


@dataclass(frozen=True)
class Vocabulary(Transformer):
    """Adds an id for each column: for a missing cell, for an unknown word, or for its word.

    No `columns` means all that hold text. `words` are learnt: the commonest `max_words` of those
    that come at least `min_count` times.
    """

    _name = "vocabulary"
    columns: Names = ()
    _: KW_ONLY
    min_count: int = 1
    max_words: int = 100_000
    words: Sequence[Sequence[str]] = ()
    into: Names = ("categories", "wide")


@dataclass(frozen=True)
class HashBuckets(Transformer):
    """Adds an id for each column: one for a missing cell, or else one of `buckets` by a hash."""

    _name = "hash_buckets"
    columns: Names
    buckets: int
    _: KW_ONLY
    into: Names = ("categories", "wide")


@dataclass(frozen=True)
class Cross(Transformer):
    """Adds one of `buckets` ids, by a hash of two or more columns together."""

    _name = "cross"
    columns: Names
    buckets: int
    _: KW_ONLY
    into: Names = ("wide",)


@dataclass(frozen=True)
class StandardizeTargets(Transformer):
    """Standardizes float32 `targets`; `mean` and `deviation` are learnt."""

    _name = "standardize_targets"
    mean: float | None = None
    deviation: float | None = None


@dataclass(frozen=True)
class TargetScale:
    """A target in the file's units is `mean + deviation * target`."""

    mean: float
    deviation: float


def target_scale(fitted: Pipeline | str) -> TargetScale:
    """What takes predictions back to the file's units, after a `StandardizeTargets`, if any."""
    return _core.target_scale(as_pipeline(fitted)._native)


def fit(pipeline: Pipeline | str, train: Dataset) -> Pipeline:
    """The pipeline with each unfitted transformer fitted. Its text holds all that was learnt."""
    unfitted = as_pipeline(pipeline)
    return wrap(Pipeline, _core.fit(unfitted._native, native_dataset(train)), unfitted)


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
    """Looks through a table's training data, and chooses what to make of each column."""
    pipeline, columns, summary = _core.choose_preprocessing(native_dataset(train))
    return Preprocessing(pipeline=wrap(Pipeline, pipeline), columns=columns, _summary=summary)
