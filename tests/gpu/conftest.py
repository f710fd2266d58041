"""These tests need a real GPU and the installed package. scripts/check-gpu runs them."""

import numpy as np
import pytest
from PIL import Image


@pytest.fixture(scope="session")
def photographs(tmp_path_factory):
    """300 JPEGs, of which the dogs are redder."""
    folder = tmp_path_factory.mktemp("photographs")
    rng = np.random.default_rng(1)
    for number in range(300):
        colors = rng.integers(0, 200, (6, 8, 3), np.uint8)
        colors[..., 0] += np.uint8(number % 2 * 55)
        name = f"{['cat', 'dog'][number % 2]}.{number}.jpg"
        Image.fromarray(colors).resize((160, 120)).save(folder / name)
    return folder
