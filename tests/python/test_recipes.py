"""Recipes, repeated augmentation and packs with a pipeline, and what OpenCV costs a process."""

import subprocess
import sys

import headrace as hr
import numpy as np

PICTURES = np.random.default_rng(0).integers(0, 256, (6, 3, 40, 50), np.uint8)


def pictures():
    return hr.ArrayDataset({"features": PICTURES, "targets": np.arange(6)})


def batches(data, scheme, pipeline=""):
    return list(hr.Loader(hr.DataStream(data, scheme) | hr.parse_pipeline(str(pipeline))))


def test_a_recipe_is_its_text():
    recipe = hr.recipe("timm", size=32)
    assert str(recipe) == str(hr.parse_pipeline("recipe(timm, 32)"))
    (batch,) = batches(pictures(), hr.SequentialScheme(), recipe)
    assert (batch["features"].shape, batch["features"].dtype) == ((6, 3, 32, 32), np.float32)


def test_repeated_examples_come_in_the_next_batch_with_other_draws():
    scheme = hr.RepeatedScheme(3, repeats=2)
    first, second = batches(pictures(), scheme, hr.RandomResizedCrop(8, 8))
    assert len(set(first["targets"])) == 3
    assert np.array_equal(first["targets"], second["targets"])
    assert not np.array_equal(first["features"], second["features"])


def test_a_pack_stores_what_its_pipeline_made(tmp_path):
    hr.pack(pictures(), tmp_path / "cut.hrp", pipeline=hr.CenterCrop(20, 30))
    assert np.array_equal(
        hr.open(tmp_path / "cut.hrp")[2]["features"], PICTURES[2, :, 10:30, 10:40]
    )


def test_opencv_is_mapped_on_first_use_and_starts_no_thread():
    script = """
import os, pathlib, headrace as hr, numpy as np
data = hr.ArrayDataset({"features": np.zeros((2, 3, 600, 600), np.uint8)})
for text in ["random_affine(10) | equalize", "clahe | median_blur(5) | elastic_distortion(9, 3)"]:
    stream = hr.DataStream(data, hr.SequentialScheme()) | hr.parse_pipeline(text)
    loader = hr.Loader(stream, workers=1)
    list(loader)
    maps = pathlib.Path("/proc/self/maps").read_text()
    print("opencv" in maps, len(os.listdir("/proc/self/task")))
    del loader
"""
    output = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    (mapped_before, threads_before), (mapped, threads) = map(str.split, output.stdout.splitlines())
    assert (mapped_before, mapped, threads) == ("False", "True", threads_before)
