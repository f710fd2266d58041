"""Data sets made of other data sets' examples, and their labels. None copies an example."""

from collections.abc import Iterable
from typing import NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike

from headrace import _core
from headrace._arrays import Array
from headrace._datasets import Dataset, native_dataset, rows_asked_for
from headrace._errors import UsageError
from headrace._handle import checked, wrap
from headrace._pickling import made_by, remaking
from headrace._schema import BoxFormat, SourceKind


@overload
def subset(dataset: Dataset, indices: ArrayLike, /) -> Dataset: ...


@overload
def subset(dataset: Dataset, begin: int, end: int) -> Dataset: ...


def subset(dataset: Dataset, begin: ArrayLike, end: int | None = None) -> Dataset:
    """The examples from `begin` up to, but without, `end`, or those at a list of indices.

    >>> len(hr.subset(hr.open("PetImages"), 1, 4))
    3

    Indices may be in any order and may repeat. They, or a mask, work as in `dataset[indices]`.
    """
    native = native_dataset(dataset)
    if end is None:
        return dataset[rows_asked_for(begin, len(dataset))]
    part = wrap(Dataset, _core.subset(native, begin, end), dataset)
    return made_by(part, subset, dataset, begin, end)


def concatenate(parts: Iterable[Dataset]) -> Dataset:
    """The examples of each part in turn.

    >>> pets = hr.open("PetImages")
    >>> len(hr.concatenate([pets[:2], pets[:3]]))
    5

    The parts must agree on sources, types, ranks and classes. An axis on which they differ becomes
    one that varies.
    """
    datasets = [checked(Dataset, part, "parts") for part in parts]
    whole = wrap(Dataset, _core.concatenate([part._native for part in datasets]), *datasets)
    return made_by(whole, concatenate, datasets)


@remaking
def declare(
    dataset: Dataset,
    source: str,
    kind: SourceKind | None = None,
    *,
    box_format: BoxFormat | None = None,
    belongs_to: str = "",
    is_upright: bool | None = None,
) -> Dataset:
    """The same examples, with one source described anew; a pack of them keeps that.

    `SourceSpec` explains each argument. What is left out stays as it was.
    """
    options = {
        "kind": kind,
        "box_format": box_format,
        "belongs_to": belongs_to,
        "is_upright": is_upright,
    }
    declared = _core.declare(native_dataset(dataset), source, options)
    return wrap(Dataset, declared, dataset)


@remaking
def ignore_orientation(dataset: Dataset) -> Dataset:
    """The same examples, with images not turned or mirrored as their EXIF orientation says.

    >>> stored = hr.ignore_orientation(hr.open("PetImages"))

    A pack keeps each orientation, so it can be read either way. One that is made from this data set
    has none, and holds any turned image that it cannot index as decoded pixels.
    """
    return wrap(Dataset, _core.ignore_orientation(native_dataset(dataset)), dataset)


@remaking
def accept_damage(dataset: Dataset) -> Dataset:
    """The same examples, but a damaged JPEG has the wrong or grey pixels that Pillow gives it.

    >>> lenient = hr.accept_damage(hr.open("PetImages"))

    A JPEG counts as damaged if a code is invalid, a block has more than 64 coefficients, the
    colors drift past what 8 bits can give, a restart marker is out of place, or the data ends
    before or after the picture does. Zeros and FF bytes before a marker are mere padding, and so
    are up to 16 stray bytes before a baseline file's end marker. A file that is cut off is always
    bad. A pack that is made from this data set keeps damaged files as they are, and needs this
    function too.
    """
    return wrap(Dataset, _core.accept_damage(native_dataset(dataset)), dataset)


def labels(dataset: Dataset, source: str = "targets") -> Array:
    """One source of all the examples, a row each, without reading their other sources.

    >>> pets = hr.open("PetImages")
    >>> dogs = pets[hr.labels(pets) == 1]

    The source must have a fixed shape, and hold no images. Only a reader of your own is asked for
    whole examples.
    """
    return _core.labels(native_dataset(dataset), source)


class Split(NamedTuple):
    """Two disjoint parts of a data set, each in the data set's order."""

    train: Dataset
    valid: Dataset


@remaking
def split(
    dataset: Dataset,
    *,
    valid_fraction: float = 0.2,
    seed: int = 1,
    stratify: bool = False,
    groups: ArrayLike | None = None,
) -> Split:
    """Deals the examples at random into two parts, each in the data set's order.

    >>> train, valid = hr.split(hr.open("PetImages"), valid_fraction=0.2, stratify=True)

    The share held out is rounded to an example. With `stratify`, each class is held out in that
    share, to within one example; `targets` must then have one whole number an example.

    `groups` has a number or a string for each example. Those with equal ones stay in one part, and
    no part is empty, so the shares are met only as nearly as whole groups allow. Large groups are
    dealt first, each to the part that is furthest behind its share. With a few groups of very
    different sizes, the seed therefore changes little and the parts can be uneven.
    """
    options = _dealing("split", seed, stratify, groups) | {"valid_fraction": valid_fraction}
    parts = _core.split(native_dataset(dataset), options)
    return Split(*(wrap(Dataset, part, dataset) for part in parts))


@remaking
def k_fold(
    dataset: Dataset,
    *,
    folds: int = 5,
    seed: int = 1,
    stratify: bool = False,
    groups: ArrayLike | None = None,
) -> list[Split]:
    """Deals the examples at random into folds, and gives a split with each fold held out.

    >>> pets = hr.open("PetImages")
    >>> sum(len(valid) for train, valid in hr.k_fold(pets, folds=3)) == len(pets)
    True

    The folds' sizes differ by at most one, unless there are `groups`. Those and `stratify` are as
    for `split`.
    """
    options = _dealing("k_fold", seed, stratify, groups) | {"folds": folds}
    splits = _core.k_fold(native_dataset(dataset), options)
    return [Split(*(wrap(Dataset, part, dataset) for part in parts)) for parts in splits]


def _dealing(name: str, seed: int, stratify: bool, groups: ArrayLike | None) -> dict[str, object]:
    if not isinstance(stratify, bool | np.bool_):
        raise TypeError(
            f"{name}: stratify is True or False, and goes by the data set's `targets`; "
            f"got {type(stratify).__name__}"
        )
    numbers = []
    if groups is not None:
        names = np.asarray(groups)
        if names.ndim != 1 or names.size == 0:
            raise UsageError(
                f"{name}: expected a group for each example, got the shape {names.shape}"
            )
        numbers = np.unique(names, return_inverse=True)[1].tolist()
    return {"seed": seed, "stratify": stratify, "groups": numbers}
