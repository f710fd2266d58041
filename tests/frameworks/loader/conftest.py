import numpy as np
import pytest
from PIL import Image


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """23 photographs of different sizes in three classes, one of them with an orientation."""
    root = tmp_path_factory.mktemp("folder")
    random = np.random.default_rng(0)
    turned = Image.Exif()
    turned[0x0112] = 6
    for number in range(23):
        (root / f"class{number % 3}").mkdir(exist_ok=True)
        coarse = Image.fromarray(random.integers(0, 256, (6, 8, 3), np.uint8))
        picture = coarse.resize((40 + number, 64 - number), Image.BICUBIC)
        exif = turned if number == 4 else Image.Exif()
        picture.save(root / f"class{number % 3}/{number:02}.jpg", exif=exif)
    return root
