"""Turns the data set that a loader was given into one that the engine can run."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

import headrace as hr
from headrace.torch._stored import Arrays, Files, Own, Stored, describe, leaves
from headrace.torch._transforms import NotConvertible, Translation, translate

# How many files of a folder are decoded both ways before it is trusted.
_PROBES = 4


@dataclass(frozen=True)
class Compiled:
    """The native equal of one of torchvision's data sets and its transforms."""

    dataset: hr.Dataset
    translation: Translation
    target_transform: Callable[[Any], Any] | None


class Compiler:
    """Compiles a data set as it is now, and opens it anew only if its examples have changed."""

    def __init__(self, dataset: Any) -> None:
        self._dataset = dataset
        self._opened: tuple[Stored, hr.Dataset] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Compiler, (self._dataset,)

    def own(self) -> hr.Dataset | None:
        """The data set, if it is Headrace's own, perhaps inside PyTorch's wrappers."""
        try:
            stored = describe(self._dataset)
        except NotConvertible:
            return None
        return self._open(stored) if all(isinstance(leaf, Own) for leaf in leaves(stored)) else None

    def compile(self) -> Compiled:
        """Raises `NotConvertible`, with the cause."""
        stored = describe(self._dataset)
        first, *others = (_work_on(leaf) for leaf in leaves(stored))
        if any(_summary(*other) != _summary(*first) for other in others):
            raise NotConvertible(
                "the parts of the ConcatDataset have different transforms",
                "give them the same, or give each part a loader",
            )
        try:
            return Compiled(self._open(stored), *first)
        except NotConvertible:
            raise
        except (hr.Error, IndexError, TypeError) as error:
            raise NotConvertible(f"its examples cannot be listed ({error})", "mend that") from None

    def _open(self, stored: Stored) -> hr.Dataset:
        if self._opened is None or self._opened[0] != stored:
            for leaf in leaves(stored):
                if isinstance(leaf, Files):
                    _probe(leaf)
            self._opened = stored, stored.open()
        return self._opened[1]


def _work_on(leaf: Files | Arrays | Own) -> tuple[Translation, Any]:
    """What the data set does to an image, and to a label."""
    if isinstance(leaf, Own):
        raise NotConvertible(
            "the ConcatDataset mixes Headrace's data sets with PyTorch's", "use one kind"
        )
    transform = leaf.original.transform
    translation = None if transform is None else translate(transform, leaf.mode)
    if translation is None or translation.gives == "pillow":
        raise NotConvertible(
            "the data set gives Pillow images", "end its `transform` with ToTensor or ToImage"
        )
    return translation, leaf.original.target_transform


def _summary(translation: Translation, target_transform: Any) -> tuple[object, ...]:
    return str(translation.pipeline), translation.gives, target_transform


def _probe(folder: Files) -> None:
    """A file that the engine leaves to Pillow is read on the loop's thread, so most must not be."""
    paths = [path for path, _ in folder.samples[:: len(folder.samples) // _PROBES + 1]]
    files, refusals = hr.ImageFiles(paths, as_pillow=True), []
    for index in range(len(files)):
        try:
            files[index]
        except (hr.DataError, hr.IoError) as error:
            refusals.append(str(error))
    if 2 * len(refusals) > len(paths):
        raise NotConvertible(
            f"most files are left to Pillow, as {refusals[0]}",
            "open the folder with headrace.open, which reads more kinds in its own way",
        )


class SizedStream(hr.DataStream):
    """A stream as a loader's `dataset`, whose length samplers, frameworks and scripts ask for."""

    def __init__(self, stream: hr.DataStream) -> None:
        vars(self).update(vars(stream))
        self._stream = stream

    @classmethod
    def of(cls, stream: hr.DataStream) -> hr.DataStream:
        """A stream without a data set has no length, and stays as it is."""
        needs_length = isinstance(stream._source, hr.Dataset) and not isinstance(stream, cls)
        return cls(stream) if needs_length else stream

    def __len__(self) -> int:
        """The examples in its data set."""
        return len(cast(hr.Dataset, self._source))

    def __reduce__(self) -> tuple[Any, ...]:
        return SizedStream, (self._stream,)


def called_in_python(dataset: Any) -> hr.Dataset:
    """Any data set with a length, as the engine's threads call it."""
    if not hasattr(dataset, "__len__") or not hasattr(dataset, "__getitem__"):
        raise TypeError(
            f"dataset: Headrace's arguments need one with a length and indices, got "
            f"{type(dataset).__name__}; use a DataStream of a Generator for an iterable"
        )
    return hr.CustomDataset(_NamedExamples(dataset), blocks=False, name=type(dataset).__name__)


class _NamedExamples:
    """Makes a source of each member of a tuple or a list.

    It calls the data set on one thread at a time, as PyTorch does: it may seek and then read.
    """

    def __init__(self, dataset: Any) -> None:
        self._dataset = dataset
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return _NamedExamples, (self._dataset,)

    def __len__(self) -> int:
        return len(self._dataset)

    def __getitem__(self, index: int) -> Any:
        with self._lock:
            example = self._dataset[index]
            if isinstance(example, tuple | list):
                between = (f"features_{place}" for place in range(1, len(example) - 1))
                example = dict(zip(("features", *between, "targets"), example, strict=False))
            # A data set may fill the same buffer for its next example.
            if isinstance(example, dict):
                return {name: _copied(value) for name, value in example.items()}
            return _copied(example)


def _copied(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.copy()
    return value.clone() if hasattr(value, "clone") else value
