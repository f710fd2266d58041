"""A trained model with its classes and its preprocessing."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from headrace import _core, _datasets
from headrace._arrays import as_array
from headrace._checkpoint import Checkpoint, row_major
from headrace._datasets import Dataset, TableOptions, native_dataset
from headrace._errors import BadExample, OnError
from headrace._evaluation import Evaluation
from headrace._handle import PathLike, callback, wrap
from headrace._loader import Loader, native_loader
from headrace._stream import Shard

OnBadExample = Callable[[BadExample], object] | None


@dataclass(frozen=True, kw_only=True, eq=False)
class Predictions:
    """A model's predictions, with a row for each good example.

    `keys` has each example's path or row number. `values` has each class's probability, or values
    in the targets' own units. `top_classes` has the likeliest classes' numbers, from the first
    down, and `top_names` has their names.
    """

    keys: list[str]
    values: NDArray[np.float64]
    top_classes: NDArray[np.int64]
    top_names: list[list[str]]


def stream_options(on_error: OnError) -> dict[str, object]:
    return {"seed": 1, "shard": Shard(), "on_error": on_error, "verify": False}


def loader_options(workers: int, budget: int | str, on_bad: OnBadExample) -> dict[str, object]:
    unused = dict.fromkeys(["on_batch", "on_collapse", "trace"])
    sizes = {"workers": workers, "memory_budget": budget, "cache_bytes": 0}
    return {**unused, **sizes, "on_bad_example": callback(on_bad)}


class SavedRun:
    """A trained model with its classes and its preprocessing. One thread at a time may use it.

    >>> result = hr.train("dogs-vs-cats/train", valid_fraction=0.2, epochs=1)
    >>> pets = hr.SavedRun(result.model)
    >>> pets.classes
    ['cat', 'dog']
    >>> accuracy = pets.evaluate(pets.held_out("dogs-vs-cats/train")).accuracy
    >>> names = pets.predict("dogs-vs-cats/test1").top_names

    `run` is a run's folder, a file that a run or `save_checkpoint` wrote, or a `RunResult.model`.
    `workers` load and compute; 0 means one for each core.

    The preprocessing is the run's validation pipeline. Before it, other data is brought to what the
    model was trained on:

    - Features under another name are renamed.
    - Color is converted to grey or the reverse, as by `Grayscale`.
    - If all of the run's images had one size, others are resized to it, whatever their proportions.
    - Channels on another axis are rearranged.
    - Floats where the model had bytes, or the reverse, are refused if they are one array or need
      one of the last three.

    A file from 0.1.0 or from `take_checkpoint` does not say what its images were, so it gets its
    pipeline alone.
    """

    def __init__(
        self, run: PathLike | Checkpoint, *, device: str = "cpu", workers: int = 0
    ) -> None:
        options = {"device": device, "threads": workers}
        if isinstance(run, Checkpoint):
            self._native = _core.saved_run(row_major(run), options)
        else:
            self._native = _core.load_run(run, options)
        self._workers = workers

    @property
    def classes(self) -> list[str]:
        """The classes' names in label order; none for a regression."""
        return list(self._native.schema().classes)

    def open(self, path: Any, *, labels: bool = True, **options: Any) -> Dataset:
        """`headrace.open`, reading as the training data was read: with its classes and columns."""
        classes, layout, task = self._native.open_options(labels)
        table = replace(options.pop("table", None) or TableOptions(), layout=layout)
        if task != "automatic":
            table = replace(table, task=task)
        return _datasets.open(path, classes=classes, table=table, **options)

    def held_out(self, data: Dataset | PathLike) -> Dataset:
        """The examples that `valid_fraction` or `valid_subset` held out of the run's own data.

        Give the whole of that data, since the run knows its split, its subset and its seed. Data
        with another number of examples is a `UsageError`, and so is any difference in a sample of
        the keys, labels and contents.
        """
        if not isinstance(data, Dataset):
            data = self.open(data, split=self._native.held_out_split())
        return wrap(Dataset, self._native.held_out(native_dataset(data)), data)

    def evaluate(
        self,
        data: Dataset | PathLike,
        *,
        batch_size: int = 128,
        on_error: OnError = "fail",
        on_bad_example: OnBadExample = None,
    ) -> Evaluation:
        """Measures the model on labelled data."""
        dataset = data if isinstance(data, Dataset) else self.open(data)
        options = self._options(1, batch_size, on_error, on_bad_example)
        return self._native.evaluate(native_dataset(dataset), options)

    def predict(
        self,
        data: Any,
        *,
        top: int = 1,
        batch_size: int = 128,
        on_error: OnError = "fail",
        on_bad_example: OnBadExample = None,
    ) -> Predictions:
        """Predicts for a data set, a loader's next epoch, a path, a frame, or one example.

        A path is anything that `headrace.open` reads, such as a folder or one image. One example is
        a NumPy array or one of Pillow's images. A loader's transformers, if it has any, take the
        place of the run's. `top` is how many classes to rank.
        """
        options = self._options(top, batch_size, on_error, on_bad_example)
        if isinstance(data, Loader):
            result = self._native.predict_epoch(native_loader(data), options)
        elif isinstance(data, Dataset):
            result = self._native.predict_dataset(native_dataset(data), options)
        elif (example := _as_example(data)) is not None:
            result = self._native.predict_example(example, options)
        else:
            dataset = self.open(data, labels=False)
            result = self._native.predict_dataset(native_dataset(dataset), options)
        keys, values, top_classes = result
        classes = self.classes
        names = [[classes[label] for label in row] for row in top_classes.tolist()]
        return Predictions(keys=keys, values=values, top_classes=top_classes, top_names=names)

    def _options(
        self, top: int, batch_size: int, on_error: OnError, on_bad: OnBadExample
    ) -> dict[str, object]:
        return {
            "top": top,
            "stream": stream_options(on_error),
            "batch_size": batch_size,
            "loader": loader_options(self._workers, 0, on_bad),
        }

    def __repr__(self) -> str:
        return f"<SavedRun of {self._native.schema()}>"


def _as_example(data: Any) -> NDArray[Any] | None:
    """None for a path or a frame."""
    if isinstance(data, str | bytes | os.PathLike):
        return None
    if hasattr(data, "columns") or hasattr(data, "column_names"):
        return None
    # As arrays, Pillow's other modes would be a palette's indices, or colors that are not RGB.
    if hasattr(data, "getbands") and data.mode not in ("L", "RGB", "I;16", "I", "F"):
        data = data.convert("RGB")
    return as_array(data)
