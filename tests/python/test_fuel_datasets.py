import io
import os
from pathlib import Path

import h5py
import headrace as hr
import numpy as np
import pytest
from fuel_files import pet, write_dogs_vs_cats, write_hdf5, write_kaggle_folder
from headrace.fuel import config
from headrace.fuel.config_parser import Configuration
from headrace.fuel.datasets import CIFAR10, MNIST, H5PYDataset
from headrace.fuel.datasets.dogs_vs_cats import DogsVsCats
from headrace.fuel.exceptions import AxisLabelsMismatchError, ConfigurationError
from headrace.fuel.schemes import SequentialScheme, ShuffledScheme
from headrace.fuel.streams import DataStream
from headrace.fuel.transformers import Cast, Flatten, Mapping, ScaleAndShift
from headrace.fuel.transformers.image import (
    ImagesFromBytes,
    MinimumImageDimensions,
    Random2DRotation,
    RandomFixedSizeCrop,
)
from PIL import Image

IMAGES = ("image_features",)


@pytest.fixture(scope="module")
def forms(tmp_path_factory):
    """A folder of the data path for each form of 30 pets."""
    root = tmp_path_factory.mktemp("forms")
    for name in ["hdf5", "pack", "pack of hdf5"]:
        (root / name).mkdir()
    write_kaggle_folder(root / "folder/dogs-vs-cats", 30)
    write_dogs_vs_cats(root / "hdf5/dogs_vs_cats.hdf5", 30)
    for split in ["train", "test"]:
        for name, data in [
            ("pack", "folder/dogs-vs-cats"),
            ("pack of hdf5", "hdf5/dogs_vs_cats.hdf5"),
        ]:
            hr.pack(hr.open(root / data, split=split), root / name / f"dogs_vs_cats.{split}.hrp")
    return root


@pytest.fixture(params=["hdf5", "pack", "pack of hdf5", "folder", "folder/dogs-vs-cats"])
def any_form(request, forms, monkeypatch):
    monkeypatch.setenv("FUEL_DATA_PATH", f"{forms / 'nothing'}:{forms / request.param}")


@pytest.fixture
def hdf5_form(forms, monkeypatch):
    monkeypatch.setenv("FUEL_DATA_PATH", str(forms / "hdf5"))


@pytest.fixture
def digits(tmp_path, monkeypatch):
    """MNIST's layout, in which each pixel and label is its row's number."""
    monkeypatch.setenv("FUEL_DATA_PATH", str(tmp_path))
    labels = np.arange(10, dtype=np.uint8).reshape(10, 1)
    sources = {"features": np.tile(labels, 16).reshape(10, 1, 4, 4), "targets": labels}
    splits = {"train": (0, 6, sources), "valid": (6, 8, sources), "test": (8, 10, sources)}
    write_hdf5(tmp_path / "mnist.hdf5", sources, splits)
    return tmp_path / "mnist.hdf5"


def crop32(dataset, batch_size):
    stream = DataStream(dataset, iteration_scheme=ShuffledScheme(dataset.num_examples, batch_size))
    stream = MinimumImageDimensions(stream, (256, 256), which_sources=IMAGES)
    stream = RandomFixedSizeCrop(stream, (32, 32), which_sources=IMAGES)
    stream = ScaleAndShift(stream, 1.0 / 255, 0, which_sources=IMAGES)
    stream = Cast(stream, dtype="float32", which_sources=IMAGES)
    return Flatten(stream, which_sources=IMAGES)


def numbers_of(images):
    return [round(image[0].mean() / 8) for image in images]


def test_the_dogs_vs_cats_script_gives_each_pet_once_with_its_label(any_form):
    train = DogsVsCats(("train",), subset=slice(0, 20))
    valid = DogsVsCats(("train",), subset=slice(20, 30))
    assert (train.num_examples, train.sources) == (20, ("image_features", "targets"))

    seen = []
    for dataset, sizes in [(train, [8, 8, 4]), (valid, [8, 2])]:
        stream = crop32(dataset, 8)
        assert stream.is_fused
        for size, (pixels, labels) in zip(sizes, stream.get_epoch_iterator(), strict=True):
            assert (pixels.shape, pixels.dtype) == ((size, 3072), np.float32)
            assert labels.shape == (size, 1)
            numbers = numbers_of(255 * pixels.reshape(size, 3, -1))
            assert labels[:, 0].tolist() == [number % 2 for number in numbers]
            seen += numbers
    assert sorted(seen) == list(range(30))


def test_the_test_split_has_no_targets_and_is_in_order(any_form):
    test = DogsVsCats(("test",))
    assert test.sources == IMAGES
    (images,) = test.get_data(None, slice(None))
    assert numbers_of(images) == list(range(1, 12))


def test_the_script_gives_the_bytes_and_the_plan_of_the_native_pipeline(forms, monkeypatch):
    monkeypatch.setenv("FUEL_DATA_PATH", str(forms / "pack"))
    stream = crop32(DogsVsCats(("train",)), 8)
    native = hr.Loader(
        hr.DataStream(hr.open(forms / "pack/dogs_vs_cats.train.hrp"), hr.ShuffledScheme(8))
        | "minimum_image_dimensions(256, 256) | random_fixed_size_crop(32, 32)"
        | "scale_and_shift(1/255, 0) | flatten"
    )
    for _ in range(2):
        for ours, theirs in zip(stream.get_epoch_iterator(as_dict=True), native, strict=True):
            assert list(ours) == ["image_features", "targets"]
            np.testing.assert_array_equal(ours["image_features"], theirs["features"])
    assert stream.profile().plan.splitlines()[0] == native.profile().plan.splitlines()[0]


def test_the_default_stream_scales_images_of_different_sizes(hdf5_form):
    stream = DataStream.default_stream(
        DogsVsCats(("train",)), iteration_scheme=SequentialScheme(5, 4)
    )
    images, labels = next(stream.get_epoch_iterator())
    assert (images.dtype, images.shape) == (object, (4,))
    np.testing.assert_array_equal(images[3], (pet(3) * (1 / 255)).astype(np.float32))
    assert labels.tolist() == [[0], [1], [0], [1]]


@pytest.mark.parametrize("is_fused", [True, False])
def test_images_of_different_sizes_are_in_the_container_that_fuel_uses(hdf5_form, is_fused):
    stream = DataStream(DogsVsCats(("train",)), iteration_scheme=SequentialScheme(4, 4))
    if not is_fused:
        stream = Mapping(stream, tuple)
    for kind, arguments, container in [
        (Random2DRotation, [], np.ndarray),
        (MinimumImageDimensions, [(30, 30)], list),
        (Random2DRotation, [], list),
        (Cast, ["float32"], np.ndarray),
    ]:
        stream = kind(stream, *arguments, which_sources=IMAGES)
        assert stream.is_fused == is_fused
        assert type(next(stream.get_epoch_iterator())[0]) is container


def test_an_image_transformer_on_every_source_says_to_name_the_images(hdf5_form):
    stream = DataStream(DogsVsCats(("train",)), iteration_scheme=SequentialScheme(5, 4))
    assert stream.axis_labels["targets"] == ("batch", "index")
    with pytest.raises(AxisLabelsMismatchError, match=r"'targets'.*which_sources"):
        RandomFixedSizeCrop(stream, (8, 8))


def test_fuels_own_file_gives_the_photographs_that_h5py_reads(monkeypatch):
    if not os.environ.get("HEADRACE_TEST_DATA"):
        pytest.skip("HEADRACE_TEST_DATA is not set")
    folder = Path(os.environ["HEADRACE_TEST_DATA"]) / "fuel"
    monkeypatch.setenv("FUEL_DATA_PATH", str(folder))
    image, label = DogsVsCats(("train",), subset=slice(4, 16)).get_data(None, 3)
    with h5py.File(folder / "dogs_vs_cats.hdf5") as file:
        np.testing.assert_array_equal(image.ravel(), file["image_features"][7])
        np.testing.assert_array_equal(label, file["targets"][7])


def test_splits_subsets_and_sources_pick_rows_as_in_fuel(digits):
    joined = H5PYDataset(digits, ("test", "train"), subset=[7, 1, 1, 5], sources=("targets",))
    assert joined.provides_sources == ("features", "targets")
    assert joined.data_sources[0].tolist() == [[1], [5], [9]]

    with h5py.File(digits) as file:
        swapped = H5PYDataset(file, ["train"], sources=("targets", "features"))
    labels, images = swapped.get_data(swapped.open(), [4, 0, 4])
    assert labels.tolist() == [[4], [0], [4]]
    assert images.shape == (3, 1, 4, 4)


def test_a_file_is_found_in_the_data_path(digits):
    assert H5PYDataset("mnist.hdf5", ("valid",)).num_examples == 2
    test = MNIST(("test",))
    stream = test.apply_default_transformers(test.get_example_stream())
    image, label = next(stream.get_epoch_iterator())
    assert (image.shape, image.dtype, label.tolist()) == ((1, 4, 4), np.float32, [8])
    assert image[0, 0, 0] == np.float32(8 / 255)
    assert stream.axis_labels["features"] == ("channel", "height", "width")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"which_sets": "train"}, "tuple"),
        ({"which_sets": ("dev",)}, "dev"),
        ({"which_sets": ("train",), "subset": slice(0, 7)}, "6 examples"),
        ({"which_sets": ("train",), "subset": slice(0, 6, 2)}, "step"),
        ({"which_sets": ("train",), "subset": slice(-2, None)}, "6 examples"),
        ({"which_sets": ("train",), "subset": [-1]}, "not all among"),
        ({"which_sets": ("train",), "subset": [0.5]}, "numbers"),
        ({"which_sets": ("train",), "sources": ("labels",)}, "labels"),
    ],
)
def test_a_request_for_what_is_not_there_is_a_value_error(digits, arguments, message):
    with pytest.raises(ValueError, match=message):
        H5PYDataset(digits, **arguments)


def test_missing_data_names_the_places_searched(digits):
    with pytest.raises(OSError, match=rf"{digits.parent}.*dogs_vs_cats\.hdf5"):
        DogsVsCats(("train",))
    with pytest.raises(OSError, match=rf"cifar10\.hdf5.*{digits.parent}"):
        CIFAR10(("train",))


def test_images_with_their_channels_last_are_not_taken_for_others(tmp_path):
    write_hdf5(tmp_path / "a.h5", {"x": np.zeros((2, 8, 8, 3), np.uint8)}, {"train": (0, 2, "x")})
    with pytest.raises(AxisLabelsMismatchError):
        MinimumImageDimensions(
            H5PYDataset(tmp_path / "a.h5", ["train"]).get_example_stream(), (9, 9)
        )


def test_encoded_images_pass_through_images_from_bytes_fused(tmp_path):
    Image.fromarray(pet(5).transpose(1, 2, 0)).save(file := io.BytesIO(), "JPEG")
    sources = {"encoded_images": [np.frombuffer(file.getvalue(), np.uint8)] * 2}
    write_hdf5(tmp_path / "a.h5", sources, {"train": (0, 2, sources)})
    stream = ImagesFromBytes(H5PYDataset(tmp_path / "a.h5", ["train"]).get_example_stream(), "L")
    assert stream.is_fused
    np.testing.assert_array_equal(
        next(stream.get_epoch_iterator())[0][0], Image.open(file).convert("L")
    )


def test_a_setting_is_assigned_or_in_the_environment_or_in_the_file(tmp_path, monkeypatch):
    settings = Configuration()
    monkeypatch.delenv("FUEL_DATA_PATH", raising=False)
    monkeypatch.setenv("FUEL_CONFIG", str(tmp_path / "none"))
    with pytest.raises(ConfigurationError, match="FUEL_DATA_PATH"):
        _ = settings.data_path
    assert (config.default_seed, config.floatX) == (1, "float32")

    (tmp_path / "rc").write_text("data_path: [/a, /b]\ndefault_seed: 4\n")
    monkeypatch.setenv("FUEL_CONFIG", str(tmp_path / "rc"))
    assert (settings.data_path, settings.default_seed) == (["/a", "/b"], 4)
    monkeypatch.setenv("FUEL_DATA_PATH", "/c:/d")
    assert settings.data_path == ["/c", "/d"]
    settings.data_path = tmp_path
    assert settings.data_path == [str(tmp_path)]
