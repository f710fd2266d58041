"""What the data sets that differ only in their file's name have in common."""

from collections.abc import Iterable
from typing import Any

from headrace.fuel.datasets.hdf5 import H5PYDataset
from headrace.fuel.transformers.defaults import uint8_pixels_to_floatX
from headrace.fuel.utils import find_in_data_path


class ConvertedImages(H5PYDataset):
    filename: str
    default_transformers = uint8_pixels_to_floatX(("features",))

    def __init__(self, which_sets: Iterable[str], **kwargs: Any) -> None:
        super().__init__(find_in_data_path(self.filename), which_sets, **kwargs)
