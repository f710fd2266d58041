"""What the profiler can tell of another library's loader and batches, without importing it."""

import itertools
import os
import sys
from collections.abc import Mapping
from typing import Any

from headrace._batch import Batch

# A longer list is a batch of examples, and not a batch's fields.
_MOST_FIELDS = 16


def describe(loader: Any, name: str | None) -> dict[str, object]:
    """The options of a `LoopProfiler`, with advice in the words of the loader's own library."""
    named = getattr(loader, "__self__", loader)  # A method stands for its object.
    options: dict[str, object] = {
        "name": getattr(named, "__name__", type(named).__name__),
        "workers": 0,
        "batch_advice": "",
        "start_advice": "",
    }
    if _is_a(loader, "torch.utils.data", "DataLoader"):
        options |= _describe_pytorchs(loader)
    elif _is_a(loader, "tensorflow.python.data.ops.dataset_ops", "DatasetV2"):
        options |= {
            "name": "tf.data",
            "batch_advice": "See that each `map` has `num_parallel_calls` and that `prefetch` "
            "comes last; then give the maps less to do.",
            "start_advice": "A `shuffle` fills its buffer before each epoch's first batch. If that "
            "is the cause, shuffle the files' names before they are read.",
        }
    return options if name is None else options | {"name": name}


def _describe_pytorchs(loader: Any) -> dict[str, object]:
    cores = len(os.sched_getaffinity(0))
    dataset = f"'{type(loader.dataset).__name__}'"
    options: dict[str, object] = {"workers": loader.num_workers}
    if loader.num_workers < cores:
        options["batch_advice"] = f"Try `num_workers={cores}`, or give {dataset} less to do."
    else:
        options["batch_advice"] = (
            f"Give {dataset} less to do. Each core has a worker, so a higher `num_workers` helps "
            "only if they mostly wait for storage."
        )
    if loader.num_workers > 0 and not loader.persistent_workers:
        options["start_advice"] = "Keep the workers between epochs with `persistent_workers=True`."
    return options


def _is_a(value: object, module: str, kind: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), kind, ()))


def examples_in(batch: object, loader: object) -> int:
    """The length that a batch's fields share, or else the loader's `batch_size`, or else 1."""
    length = _shared_length(batch, depth=3)
    if length is not None:
        return length
    stated = getattr(loader, "batch_size", None)
    return stated if isinstance(stated, int) and stated > 0 else 1


def _shared_length(value: Any, depth: int) -> int | None:
    if isinstance(value, Batch):
        return value.size
    if hasattr(value, "shape"):
        try:
            return int(value.shape[0])
        except (TypeError, ValueError, LookupError, RuntimeError):  # A scalar, or no known length.
            return None
    if depth == 0 or not isinstance(value, Mapping | list | tuple):
        return None
    if isinstance(value, Mapping):
        fields = list(itertools.islice(value.values(), _MOST_FIELDS))
    elif len(value) > _MOST_FIELDS or all(isinstance(each, str | bytes) for each in value):
        return len(value)
    else:
        fields = list(value)
    lengths = {_shared_length(field, depth - 1) for field in fields}
    return lengths.pop() if len(lengths) == 1 else None
