"""Kaggle's Dogs vs Cats."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import headrace as hr
from headrace.fuel._plan import Plan, select
from headrace.fuel.config_parser import config
from headrace.fuel.datasets.hdf5 import H5PYDataset, _splits_of
from headrace.fuel.transformers import ScaleAndShift
from headrace.fuel.utils import _data_folders

__all__ = ["DogsVsCats"]


class DogsVsCats(H5PYDataset):
    """`image_features`, and in `train` also `targets`, where a cat is 0 and a dog 1.

    The photographs of `test` are in the order of their numbers, unless Fuel's file has another.

    Each folder of the data path is searched for a pack called `dogs_vs_cats.train.hrp` (or
    `.test.hrp`), then for Fuel's file, then for Kaggle's folder, which may be that folder itself.
    `dogs_vs_cats.hrp` also serves for `train`. Kaggle's folder is called `dogs-vs-cats` or
    `dogs_vs_cats`.
    """

    filename = "dogs_vs_cats.hdf5"
    default_transformers = ((ScaleAndShift, (1 / 255, 0), {"which_sources": ("image_features",)}),)

    def __init__(self, which_sets: Iterable[str], **kwargs: Any) -> None:
        splits = _splits_of(which_sets)
        path = next((path for path in self._candidates(splits) if path.exists()), None)
        if path is None:
            raise hr.IoError(
                f"Dogs vs Cats: no folder of Fuel's data path, {config.data_path}, has "
                f"{self.filename}, dogs_vs_cats.{splits[0]}.hrp or Kaggle's folder dogs-vs-cats"
            )
        super().__init__(path, splits, **kwargs)

    def _candidates(self, splits: tuple[str, ...]) -> Iterator[Path]:
        for folder in _data_folders():
            if len(splits) == 1:
                yield folder / f"dogs_vs_cats.{splits[0]}.hrp"
            if splits == ("train",):
                yield folder / "dogs_vs_cats.hrp"
            yield from (folder / name for name in (self.filename, "dogs-vs-cats", "dogs_vs_cats"))
            if any(any(folder.glob(f"{part}cat.*.jpg")) for part in ("", "train/", "train/train/")):
                yield folder

    def _read_splits(self) -> hr.Dataset:
        is_pack = Path(self.path).suffix == ".hrp"  # A pack is undivided.
        dataset = hr.open(self.path) if is_pack else super()._read_splits()
        return _in_numerical_order(dataset) if self.which_sets == ("test",) else dataset

    def _open(self) -> tuple[Plan, tuple[str, ...]]:
        plan, names = super()._open()
        return plan, tuple("image_features" if name == "features" else name for name in names)


def _in_numerical_order(dataset: hr.Dataset) -> hr.Dataset:
    """Kaggle's test pictures are 1.jpg, 2.jpg and so on, and a folder lists 10.jpg between them."""
    stems = [Path(dataset.key(index)).stem for index in range(len(dataset))]
    if not all(stem.isdecimal() for stem in stems):
        return dataset
    return select(dataset, sorted(range(len(stems)), key=lambda index: int(stems[index])))
