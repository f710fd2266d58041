import pytest
from PIL import Image


@pytest.fixture(scope="session")
def shades(tmp_path_factory):
    """A folder of 20 dark pictures and 20 white ones."""
    folder = tmp_path_factory.mktemp("shades")
    for number in range(20):
        Image.new("RGB", (40 + number, 50), (number,) * 3).save(folder / f"dark.{number}.jpg")
        Image.new("RGB", (40 + number, 50), "white").save(folder / f"white.{number}.jpg")
    return folder
