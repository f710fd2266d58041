"""Finds the Arrow table behind one of Hugging Face's data sets, and the rows that it stands for."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headrace._errors import UsageError

_VALIDATION = ("valid", "validation", "val")


def is_instance(data: object, class_name: str) -> bool:
    """Whether it is of a class in `datasets`, which need not be installed."""
    kind = getattr(sys.modules.get("datasets"), class_name, None)
    return isinstance(kind, type) and isinstance(data, kind)


def choose_split(splits: Mapping[str, object], wanted: str) -> str:
    names = [str(name) for name in splits]
    if not wanted and len(names) == 1:
        return names[0]
    for name in (wanted or "train", *(_VALIDATION if wanted in _VALIDATION else ())):
        if name in names:
            return name
    raise UsageError(
        f"DatasetDict: there is no split '{wanted or 'train'}', only {', '.join(names) or 'none'}"
    )


def table_and_rows(data: Any) -> tuple[Any, NDArray[np.uint64] | None]:
    """`shuffle`, `select`, `filter` and `train_test_split` leave the table, and list its rows."""
    view = data.format
    if view["type"] == "custom":
        raise UsageError(
            "the Hugging Face data set has a transform of its own, which would not be applied; "
            "pass data.with_format(None) and put the transform in a pipeline, or keep it with "
            "CustomDataset(data)"
        )
    # The features are what Hugging Face itself goes by, and may have been changed in place.
    table = data.data.table.replace_schema_metadata(data.features.arrow_schema.metadata)
    if not view["output_all_columns"]:
        table = table.select([name for name in table.column_names if name in view["columns"]])
    if data._indices is None:
        return table, None
    return table, np.asarray(data._indices.column(0).to_numpy(), np.uint64)
