"""Data sets."""

from headrace.fuel.datasets.base import Dataset, IndexableDataset, IterableDataset
from headrace.fuel.datasets.cifar10 import CIFAR10
from headrace.fuel.datasets.cifar100 import CIFAR100
from headrace.fuel.datasets.dogs_vs_cats import DogsVsCats
from headrace.fuel.datasets.hdf5 import H5PYDataset
from headrace.fuel.datasets.mnist import MNIST

__all__ = [
    "CIFAR10",
    "CIFAR100",
    "MNIST",
    "Dataset",
    "DogsVsCats",
    "H5PYDataset",
    "IndexableDataset",
    "IterableDataset",
]
