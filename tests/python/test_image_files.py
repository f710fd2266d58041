import headrace as hr
import numpy as np
import pytest
from PIL import Image


def test_paths_are_keys_and_may_be_relative_or_hold_any_bytes(pets, tmp_path, monkeypatch):
    odd = tmp_path / "caf\udce9.jpg"
    odd.write_bytes((pets / "dog.1.jpg").read_bytes())
    monkeypatch.chdir(pets)
    data = hr.ImageFiles(["cat.0.jpg", odd], [1, 0], classes=["dog", "cat"])
    monkeypatch.chdir(tmp_path)
    assert (data.key(0), data.schema.classes) == ("cat.0.jpg", ("dog", "cat"))
    assert [(each["features"].shape[1], each["targets"]) for each in data] == [(30, 1), (31, 0)]
    assert hr.ImageFiles([odd]).schema.names == ("features",)


def test_targets_that_do_not_fit_are_refused(pets):
    paths = sorted(pets.iterdir())[:2]
    with pytest.raises(hr.UsageError, match="1 targets for 2 paths"):
        hr.ImageFiles(paths, [0])
    with pytest.raises(hr.DataError, match=r"cat\.1\.jpg"):
        hr.ImageFiles(paths, [0, 2], classes=["a", "b"])
    with pytest.raises(TypeError, match="targets"):
        hr.ImageFiles(paths, [0.5, 1])
    with pytest.raises(TypeError, match="ImageFolder"):
        hr.ImageFiles(pets)


def test_as_pillow_leaves_a_photograph_unturned_and_refuses_16_bits(tmp_path):
    turned = Image.Exif()
    turned[0x0112] = 6
    Image.new("RGB", (8, 4)).save(tmp_path / "turned.jpg", exif=turned)
    Image.fromarray(np.full((4, 4), 40000, np.uint16)).save(tmp_path / "deep.png")
    paths = [tmp_path / "turned.jpg", tmp_path / "deep.png"]
    assert [each["features"].shape for each in hr.ImageFiles(paths)] == [(3, 8, 4), (3, 4, 4)]
    assert hr.ImageFiles(paths, as_pillow=True)[0]["features"].shape == (3, 4, 8)
    with pytest.raises(hr.DataError, match=r"deep\.png.*16 bits"):
        hr.ImageFiles(paths, as_pillow=True)[1]
