import numpy as np
import pytest
from PIL import Image


@pytest.fixture(scope="session")
def pets(tmp_path_factory):
    """Twelve JPEG files of different sizes, in Kaggle's layout."""
    folder = tmp_path_factory.mktemp("pets")
    random = np.random.default_rng(0)
    for number in range(6):
        for kind in ["cat", "dog"]:
            pixels = random.integers(0, 256, (30 + number, 60 - number, 3), np.uint8)
            Image.fromarray(pixels).save(folder / f"{kind}.{number}.jpg")
    return folder
