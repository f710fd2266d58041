"""Tables, and fitting the transformers that make a model's inputs of their columns.

Those that learn from data are unfitted until `fit`, or your options, give them what they learn.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from headrace import _core
from headrace._datasets import Dataset, TableOptions, native_dataset, open_options
from headrace._handle import PathLike, wrap
from headrace._location import DiskCacheLike, StorageLike, access_options
from headrace._pickling import made_by
from headrace._pipeline import Pipeline, as_pipeline


class TableDataset(Dataset):
    """A CSV or TSV file, gzipped or not.

    Its sources are float64 `numbers`, int64 hashes of `texts`, and `targets`.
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
    ) -> None:
        access = access_options([file], storage, disk_cache)
        options = open_options(access, classes=classes, table=table, encoding=encoding)
        self._adopt(_core.table_dataset(file, options), [access])


class LibsvmDataset(Dataset):
    """LIBSVM's text, gzipped or not: indices are the ragged `wide`, and values `wide_weights`."""

    def __init__(
        self,
        file: PathLike,
        *,
        classes: Sequence[str] = (),
        table: TableOptions | None = None,
        encoding: str = "",
        storage: StorageLike = None,
        disk_cache: DiskCacheLike = None,
    ) -> None:
        access = access_options([file], storage, disk_cache)
        options = open_options(access, classes=classes, table=table, encoding=encoding)
        self._adopt(_core.libsvm_dataset(file, options), [access])


def table_layout(dataset: Dataset) -> str:
    """How a table was read, for `TableOptions.layout`. It is empty for any other data."""
    return _core.table_layout(native_dataset(dataset))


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
    """Looks through a table's training data, and chooses what to make of each column."""
    pipeline, columns, summary = _core.choose_preprocessing(native_dataset(train))
    return Preprocessing(pipeline=wrap(Pipeline, pipeline), columns=columns, _summary=summary)
