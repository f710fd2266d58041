"""Hands Python's objects to the C++ reader of Arrow's streams."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Protocol

from headrace import _core, _hugging_face
from headrace._errors import DataError
from headrace._handle import Names, PathLike


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class HuggingFaceData(Protocol):
    """A `datasets.Dataset` or a `datasets.DatasetDict`."""

    @property
    def cache_files(self) -> Any: ...


ArrowData = ArrowStream | HuggingFaceData


def arrow_options(columns: Names, as_table: bool | None, root: PathLike) -> dict[str, object]:
    return {"columns": columns, "as_table": as_table, "root": root}


def open_arrow(data: object, options: dict[str, Any], arrow: dict[str, object]) -> _core.Dataset:
    """`options` are those of `open_options`, and `arrow` those of `arrow_options`."""
    if _hugging_face.is_instance(data, "DatasetDict"):
        return _open_split(data, options, arrow)
    return _open_rows(data, type(data).__name__, options, arrow)


def _open_split(splits: Any, options: dict[str, Any], arrow: dict[str, object]) -> _core.Dataset:
    def open_one(name: str, **changes: object) -> _core.Dataset:
        chosen = options | {"split": name} | changes
        return _open_rows(
            splits[name], f"DatasetDict['{name}']", chosen, arrow, [*map(str, splits)]
        )

    split = _hugging_face.choose_split(splits, options["split"])
    table = options["table"]
    if split == "train" or "train" not in splits or table.layout:
        return open_one(split)
    # A split that lacks one of the classes must still give the others their numbers.
    training = open_one("train")
    if layout := _core.table_layout(training):
        return open_one(split, table=replace(table, layout=layout))
    schema = training.schema()
    if not schema.classes and "targets" in schema and schema["targets"].shape == ():
        table = replace(table, task="regression")
    return open_one(split, classes=schema.classes, table=table)


def _open_rows(
    data: Any,
    name: str,
    options: dict[str, object],
    arrow: dict[str, object],
    splits: Sequence[str] = (),
) -> _core.Dataset:
    rows = None
    if _hugging_face.is_instance(data, "Dataset"):
        data, rows = _hugging_face.table_and_rows(data)
    if not hasattr(data, "__arrow_c_stream__"):
        raise TypeError(
            "expected a path, a data frame, a Hugging Face Dataset or anything else with "
            f"__arrow_c_stream__, got {type(data).__name__}; collect lazy or streaming data first, "
            "or open its Parquet files. Arrays go to ArrayDataset, and a reader to CustomDataset"
        )
    try:
        stream = data.__arrow_c_stream__()
    except (ValueError, TypeError, NotImplementedError, OverflowError) as error:
        causes = "; ".join(map(str, error.args))
        raise DataError(f"{name}: it cannot be given to Arrow: {causes}") from error
    return _core.arrow_dataset(stream, options, arrow, name, rows, splits)
