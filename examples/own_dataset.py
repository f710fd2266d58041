"""A data set and a transformer of your own: pictures of stripes, with noise added.

usage: python own_dataset.py
"""

import headrace as hr
import numpy as np
from numpy.typing import NDArray


class Stripes:
    """Anything with a length and an index will do, such as a PyTorch data set."""

    def __len__(self) -> int:
        return 1000

    def __getitem__(self, index: int) -> tuple[NDArray[np.uint8], int]:
        label, thickness = index % 2, 2 + index % 5
        positions = np.indices((48, 48))[label]
        image = 255 * (positions // thickness % 2)
        return image[np.newaxis].astype(np.uint8), label


def add_noise(image: NDArray[np.float32], context: hr.MappingContext) -> NDArray[np.float64]:
    """Drawing from the context makes a run repeatable, on any number of threads."""
    return context.random.normal(image, 0.1)


stream = (
    hr.DataStream(hr.CustomDataset(Stripes()), hr.ShuffledScheme(400))
    | hr.RandomResizedCrop(32, 32)
    | hr.ScaleAndShift(1 / 255, 0)
    | hr.Mapping(add_noise, with_context=True)
)
for batch in hr.Loader(stream):
    print(batch["features"].shape, batch["features"].dtype)
