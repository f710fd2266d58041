"""CIFAR-10."""

from headrace.fuel.datasets._converted import ConvertedImages

__all__ = ["CIFAR10"]


class CIFAR10(ConvertedImages):
    """`features` and `targets`, from the file that Fuel's converter wrote."""

    filename = "cifar10.hdf5"
