import json
import os
from pathlib import Path

import numpy as np
import pytest
from pictures import channels_first, images_by_key
from PIL import Image

FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")
CROP32 = (
    "minimum_image_dimensions(256,256) | random_fixed_size_crop(32,32)"
    " | scale_and_shift(1/255,0) | flatten"
)

pytestmark = pytest.mark.skipif(
    bool(os.environ.get("HEADRACE_SANITIZERS")), reason="too slow under a sanitizer"
)


@pytest.fixture
def dogs_vs_cats():
    if not os.environ.get("HEADRACE_TEST_DATA"):
        pytest.skip("HEADRACE_TEST_DATA is not set")
    return Path(os.environ["HEADRACE_TEST_DATA"]) / "dogs-vs-cats/train"


def test_random_crops_train_on_the_fused_path(headrace, dogs_vs_cats):
    flags = ("--pipeline", CROP32, "--model", "mlp(512,256)", "--epochs", 2, "--json")
    uncached = json.loads(headrace("train", dogs_vs_cats, *flags, "--cache", 0).stdout)
    steps = "minimum_image_dimensions | random_fixed_size_crop | scale_and_shift | flatten"
    assert f"features: fused({steps})" in uncached["plan"]
    cached = json.loads(headrace("train", dogs_vs_cats, *flags).stdout)
    assert "random_fixed_size_crop | scale_and_shift | flatten)" in cached["plan"]
    losses = [[epoch["train_loss"] for epoch in run["epochs"]] for run in (uncached, cached)]
    assert len(losses[0]) == 2
    assert losses[0] == losses[1]


def test_photographs_shrink_as_in_pillow(export, dogs_vs_cats):
    images = images_by_key(export(dogs_vs_cats, "--subset", ":300", "--pipeline", "resize(64,64)"))
    assert len(images) == 300
    for key, pixels in images.items():
        with Image.open(dogs_vs_cats / key) as image:
            expected = channels_first(image.resize((64, 64), Image.BILINEAR))
        np.testing.assert_array_equal(pixels, expected, key)


@pytest.mark.skipif(not FASHION_MNIST.exists(), reason="dataset-fashion-mnist is not installed")
def test_an_mlp_reaches_87_percent_on_fashion_mnist_in_ten_epochs(headrace):
    flags = ("--valid-split", "test", "--model", "mlp(256,128)", "--epochs", 10, "--json")
    report = json.loads(headrace("train", FASHION_MNIST, *flags).stdout)
    assert report["epochs"][-1]["valid_accuracy"] >= 0.87
