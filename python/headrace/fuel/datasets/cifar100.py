"""CIFAR-100."""

from headrace.fuel.datasets._converted import ConvertedImages

__all__ = ["CIFAR100"]


class CIFAR100(ConvertedImages):
    """`coarse_labels`, `features` and `fine_labels`, from the file that Fuel's converter wrote."""

    filename = "cifar100.hdf5"
