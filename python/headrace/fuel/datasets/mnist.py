"""MNIST's digits."""

from headrace.fuel.datasets._converted import ConvertedImages

__all__ = ["MNIST"]


class MNIST(ConvertedImages):
    """`features` and `targets`, from the file that Fuel's converter wrote."""

    filename = "mnist.hdf5"
