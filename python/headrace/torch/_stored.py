"""Where the examples of a PyTorch data set are stored, for the types whose code is known.

These descriptions are cheap to make and to compare. So each loop can see whether the script has
changed its data set, and the native one is opened again only then.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray

import headrace as hr
from headrace.torch._transforms import NotConvertible

_FOLDERS = {"ImageFolder", "ImageNet"}
_GREY_ARRAYS = {"MNIST", "FashionMNIST", "KMNIST", "EMNIST"}
_COLOR_ARRAYS = {"CIFAR10", "CIFAR100"}


@dataclass(frozen=True)
class _Values:
    """An array that compares as a whole."""

    array: NDArray[Any]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, _Values):
            return False
        is_same_memory = self.array.__array_interface__ == other.array.__array_interface__
        return is_same_memory or np.array_equal(self.array, other.array)


@dataclass(frozen=True)
class Files:
    """torchvision's `ImageFolder`."""

    original: Any = field(compare=False)
    samples: tuple[tuple[Any, ...], ...]
    mode: Literal["RGB"] = "RGB"

    def open(self) -> hr.Dataset:
        labels = _labels(self.original, [label for _, label in self.samples])
        return hr.ImageFiles([path for path, _ in self.samples], labels, as_pillow=True)


@dataclass(frozen=True)
class Arrays:
    """torchvision's MNIST or CIFAR."""

    original: Any = field(compare=False)
    images: _Values
    labels: _Values
    mode: Literal["RGB", "L"]

    def open(self) -> hr.Dataset:
        return hr.ArrayDataset({"features": self.images.array, "targets": self.labels.array})


@dataclass(frozen=True)
class Own:
    """One of Headrace's."""

    dataset: hr.Dataset

    def open(self) -> hr.Dataset:
        return self.dataset


@dataclass(frozen=True)
class _Rows:
    whole: "Stored"
    indices: _Values

    def open(self) -> hr.Dataset:
        return hr.subset(self.whole.open(), self.indices.array)


@dataclass(frozen=True)
class _Joined:
    parts: tuple["Stored", ...]

    def open(self) -> hr.Dataset:
        return hr.concatenate([part.open() for part in self.parts])


Leaf = Files | Arrays | Own
Stored = Leaf | _Rows | _Joined


def describe(dataset: Any) -> Stored:
    """Raises `NotConvertible` for a type whose `__getitem__` might do anything else."""
    kind = type(dataset)
    if isinstance(dataset, hr.Dataset):
        return Own(dataset)
    if kind is torch.utils.data.Subset:
        whole = describe(dataset.dataset)
        return _Rows(whole, _Values(np.asarray(dataset.indices).copy()))
    if kind is torch.utils.data.ConcatDataset:
        return _Joined(tuple(describe(part) for part in dataset.datasets))

    name = kind.__name__
    known = getattr(sys.modules.get("torchvision.datasets"), name, None)
    is_known = kind is known and name in _FOLDERS | _GREY_ARRAYS | _COLOR_ARRAYS
    if not is_known or not kind.__getitem__.__module__.startswith("torchvision."):
        raise NotConvertible(
            f"the data set is a {name}, whose code Headrace does not know",
            "use torchvision's ImageFolder, MNIST or CIFAR itself, or open the data with "
            "headrace.open and pass `transform` to the loader",
        )
    return _files(dataset) if name in _FOLDERS else _arrays(dataset, name in _GREY_ARRAYS)


def leaves(stored: Stored) -> Iterator[Leaf]:
    if isinstance(stored, _Rows):
        yield from leaves(stored.whole)
    elif isinstance(stored, _Joined):
        for part in stored.parts:
            yield from leaves(part)
    else:
        yield stored


def _files(dataset: Any) -> Files:
    torchvision = sys.modules["torchvision"]
    pillows = [torchvision.datasets.folder.pil_loader]
    if torchvision.get_image_backend() == "PIL":
        pillows.append(torchvision.datasets.folder.default_loader)
    if dataset.loader not in pillows:
        raise NotConvertible("the ImageFolder has a `loader` of its own", "leave that out")
    return Files(dataset, tuple(map(tuple, dataset.samples)))


def _arrays(dataset: Any, is_grey: bool) -> Arrays:
    images = np.asarray(dataset.data)
    has_its_shape = images.ndim == 3 if is_grey else images.shape[3:] == (3,)
    if images.dtype != np.uint8 or not has_its_shape or len(images) > len(dataset.targets):
        raise NotConvertible(
            f"the `data` of the {type(dataset).__name__} is now {images.dtype} {images.shape}",
            "leave its type and its axes as they were, with a target for each image",
        )
    # Neither copies the images as torchvision stores them.
    planar = np.ascontiguousarray(images[:, None] if is_grey else images.transpose(0, 3, 1, 2))
    # MNIST makes an int of each label, whatever it is.
    labels = np.asarray(dataset.targets).astype(np.int64) if is_grey else dataset.targets
    checked = _labels(dataset, labels)[: len(images)]
    return Arrays(dataset, _Values(planar), _Values(checked), "L" if is_grey else "RGB")


def _labels(dataset: Any, labels: Any) -> NDArray[np.int64]:
    if isinstance(labels, list):
        are_whole = set(map(type, labels)) <= {int, np.int64}
    else:
        are_whole = np.ndim(labels) == 1 and np.asarray(labels).dtype == np.int64
    if not are_whole:
        raise NotConvertible(
            f"the labels of the {type(dataset).__name__} are not all of the type int",
            "keep class numbers in the data set, and change them in a `target_transform`",
        )
    return np.asarray(labels, np.int64).copy()
