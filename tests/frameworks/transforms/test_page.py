"""What the manual says of torchvision."""

import re
from pathlib import Path

import headrace as hr
import numpy as np
from comparing import noise
from PIL import Image
from torchvision.transforms import functional, v2

DOCS = Path(__file__).resolve().parents[3] / "docs"


def test_the_sample_gives_torchvisions_values_from_jpeg_files(tmp_path, monkeypatch):
    (sample,) = re.findall(r"```python\n(.*?)```", (DOCS / "torchvision.md").read_text(), re.DOTALL)
    folder = tmp_path / "dogs-vs-cats/train"
    folder.mkdir(parents=True)
    for name in ("cat.0.jpg", "dog.1.jpg"):
        noise(300, 410).save(folder / name)
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(sample, names)

    image = functional.center_crop(functional.resize(Image.open(folder / "cat.0.jpg"), 256), 224)
    with hr.Loader(names["stream"]) as loader:
        features = next(iter(loader))["features"]
        np.testing.assert_allclose(features[0], functional.to_tensor(image), atol=1e-7)


def test_torchvision_has_the_names_in_the_table_of_equivalents():
    lines = (DOCS / "equivalents.md").read_text().splitlines()
    cells = (line.split("|")[2] for line in lines if line.startswith("| "))
    names = set(re.findall(r"`(\w+)`", "".join(cells)))
    assert names
    assert names <= set(dir(v2))
