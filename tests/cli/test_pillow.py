"""Users' models were trained on Pillow's pixels, so Headrace must give the same ones."""

import math

import numpy as np
import pytest
from pictures import channels_first, images_by_key, picture, write_idx
from PIL import Image, ImageOps

FILTERS = {"nearest": Image.NEAREST, "bilinear": Image.BILINEAR, "bicubic": Image.BICUBIC}


@pytest.fixture(scope="module")
def sizes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sizes")
    chosen = [(1, 1), (1, 70), (70, 1), (2, 3), (32, 32), (32, 57), (64, 128), (375, 500), (9, 999)]
    drawn = np.random.default_rng(1).integers(3, 200, (30, 2)).tolist()
    for height, width in chosen + drawn:
        picture(height, width).save(folder / f"{height}x{width}.jpg", quality=95)
    return folder


def assert_same_pixels(exported, folder, pillow_steps):
    images = images_by_key(exported)
    assert sorted(images) == sorted(path.name for path in folder.iterdir())
    for key, pixels in images.items():
        with Image.open(folder / key) as image:
            np.testing.assert_array_equal(pixels, channels_first(pillow_steps(image)), key)


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize(("height", "width"), [(1, 1), (5, 131), (32, 32), (100, 75), (224, 224)])
def test_resize_is_bit_exact(export, sizes, name, height, width):
    exported = export(sizes, "--pipeline", f"resize({height}, {width}, {name})")
    assert_same_pixels(exported, sizes, lambda image: image.resize((width, height), FILTERS[name]))


@pytest.mark.parametrize("name", FILTERS)
def test_a_window_of_an_enlargement_is_bit_exact(export, sizes, name):
    def enlarge_and_crop(image):
        factor = max(1, 60 / image.width, 50 / image.height)
        width, height = (math.ceil(side * factor) for side in image.size)
        left, top = round((width - 33) / 2), round((height - 20) / 2)
        return image.resize((width, height), FILTERS[name]).crop((left, top, left + 33, top + 20))

    pipeline = f"minimum_image_dimensions(50, 60, {name}) | center_crop(20, 33)"
    assert_same_pixels(export(sizes, "--pipeline", pipeline), sizes, enlarge_and_crop)


def test_resizing_the_shorter_side_is_bilinear_and_keeps_the_proportions(export, sizes):
    def shrink(image):
        return image.resize([24 * side // min(image.size) for side in image.size], Image.BILINEAR)

    assert_same_pixels(export(sizes, "--pipeline", "resize(24)"), sizes, shrink)


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_one_channel_of_noise_is_resized_as_in_pillow(export, tmp_path, name, dtype):
    noise = np.random.default_rng(1).integers(0, 256, (4, 28, 45), np.uint8)
    write_idx(tmp_path / "noise", noise)
    exported = export(tmp_path / "noise", "--pipeline", f"cast({dtype}) | resize(67, 13, {name})")
    for ours, original in zip(exported["features"], noise.astype(dtype), strict=True):
        theirs = Image.fromarray(original).resize((13, 67), FILTERS[name])
        # Floats may differ in their last bits; bytes cannot by so little.
        np.testing.assert_allclose(ours[0], np.asarray(theirs), rtol=0, atol=1e-4)


def test_every_kind_of_jpeg_decodes_as_in_pillow(export, tmp_path):
    for height, width in [(1, 1), (16, 16), (37, 51)]:
        for mode in ["RGB", "L", "CMYK"]:
            image = picture(height, width).convert(mode)
            for sampling in range(3):
                for option in ["baseline", "progressive", "optimize"]:
                    path = tmp_path / f"{height}-{mode}-{sampling}-{option}.jpg"
                    image.save(path, subsampling=sampling, **{option: True})
    assert_same_pixels(export(tmp_path), tmp_path, lambda image: image)


def test_exif_orientation_is_applied_before_any_size_is_used(export, tmp_path):
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        picture(45, 70).save(tmp_path / f"{orientation}.jpg", exif=exif)
    assert_same_pixels(export(tmp_path), tmp_path, ImageOps.exif_transpose)

    def resize_and_crop(image):
        return ImageOps.exif_transpose(image).resize((31, 50), Image.BICUBIC).crop((10, 5, 21, 45))

    exported = export(tmp_path, "--pipeline", "resize(50, 31, bicubic) | center_crop(40, 11)")
    assert_same_pixels(exported, tmp_path, resize_and_crop)
