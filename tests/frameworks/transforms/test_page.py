"""The manual's samples that need torchvision. They are marked `py`, so only this test runs them."""

import runpy
from pathlib import Path

import headrace as hr
import numpy as np
from comparing import noise
from PIL import Image
from torchvision.transforms import functional

CHECKOUT = Path(__file__).resolve().parents[3]


def test_the_sample_gives_torchvisions_values_from_jpeg_files(tmp_path, monkeypatch, capsys):
    samples = runpy.run_path(CHECKOUT / "tests/docs/pages.py")["samples"]
    (sample,) = samples("py", [CHECKOUT / "docs/torchvision.md"])
    folder = tmp_path / "dogs-vs-cats/train"
    folder.mkdir(parents=True)
    for name in ("cat.0.jpg", "dog.1.jpg"):
        noise(300, 410).save(folder / name)
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(sample.code, names)

    assert capsys.readouterr().out.splitlines()[0] in sample.code
    image = functional.center_crop(functional.resize(Image.open(folder / "cat.0.jpg"), 256), 224)
    with hr.Loader(names["stream"]) as loader:
        features = next(iter(loader))["features"]
        np.testing.assert_allclose(features[0], functional.to_tensor(image), atol=1e-7)
