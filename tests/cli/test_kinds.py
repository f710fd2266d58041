"""Annotations in shards, arrays and packs, as the commands read them."""

import io
import json
from pathlib import Path

import numpy as np
import pytest
from archives import array_bytes, assert_same, image_bytes, write_files, write_tar
from PIL import Image

SAMPLES = Path(__file__).parents[1] / "samples"
CLASSES = np.tile(np.uint8([0, 1, 2, 255]), (8, 3))
DEPTHS = np.tile(np.uint16([0, 7, 1500, 26001]), (8, 3))


def file_bytes(image, kind="PNG"):
    file = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(file, kind)
    return file.getvalue()


def palette_mask():
    mask = Image.fromarray(CLASSES)
    mask.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0] + [0] * 756 + [224, 224, 192])
    return file_bytes(mask)


def shard(folder, fields):
    photograph = file_bytes(Image.open(io.BytesIO(image_bytes(0))).resize((12, 8)), "JPEG")
    fields = {"jpg": photograph} | fields
    files = {f"{row}.{field}": contents for row in range(2) for field, contents in fields.items()}
    return write_tar(folder / "shard.tar", files)


def test_a_shards_masks_and_depth_keep_their_numbers_also_in_a_pack(headrace, export, tmp_path):
    fields = {
        "seg.png": palette_mask(),
        "depth.png": file_bytes(DEPTHS),
        "disparity.tif": file_bytes(DEPTHS / np.float32(4), "TIFF"),
        "boxes.npy": array_bytes(np.int32([[1, 2, 5, 7]])),
    }
    data = shard(tmp_path, fields)
    flags = ["--pipeline", "random_flip(1) | scale_and_shift(1/255, 0)"]
    found = export(data, *flags)
    np.testing.assert_array_equal(found["seg.png"][1, 0], CLASSES[:, ::-1])
    np.testing.assert_array_equal(found["depth.png"][1, 0], DEPTHS[:, ::-1])
    np.testing.assert_array_equal(found["disparity.tif"][1, 0], DEPTHS[:, ::-1] / 4)
    assert found["boxes.npy"].tolist() == [[[7, 2, 11, 7]]] * 2
    assert (found["depth.png"].dtype, found["boxes.npy"].dtype) == (np.uint16, np.float32)

    headrace("pack", data, tmp_path / "data.hrp")
    assert_same(export(tmp_path / "data.hrp", "--verify", *flags), found)
    report = json.loads(headrace("inspect", tmp_path / "data.hrp", "--json").stdout)
    kinds = {each["name"]: (each["kind"], each["belongs_to"]) for each in report["sources"]}
    assert kinds["features"] == ("image", "")
    assert kinds["seg.png"] == ("mask", "features")
    assert "kind: depth, belongs to features" in headrace("inspect", data).stdout


def test_a_resized_mask_has_only_its_own_classes(export, tmp_path):
    found = export(shard(tmp_path, {"seg.png": palette_mask()}), "--pipeline", "resize(21, 29)")
    assert np.unique(found["seg.png"]).tolist() == [0, 1, 2, 255]


def test_a_palette_file_whose_name_tells_nothing_must_be_declared(export, refusal, tmp_path):
    data = shard(tmp_path, {"gt.png": palette_mask()})
    assert "declare(" in refusal(data, "--pipeline", "resize(8, 12)", status=2)
    found = export(data, "--pipeline", 'declare("gt.png", mask) | resize(8, 12)')
    np.testing.assert_array_equal(found["gt.png"][0, 0], CLASSES)


def test_files_that_rgb_would_ruin_need_a_decode(headrace, export, refusal, tmp_path):
    drawing = np.zeros((8, 12, 4), np.uint8)
    drawing[:, 5, 3] = 255
    scans = write_files(tmp_path / "scans", {"a.png": file_bytes(DEPTHS // 8)})
    sketches = write_files(tmp_path / "sketches", {"a.png": file_bytes(drawing)})
    assert "decode(dtype=uint16)" in refusal(scans)
    assert "decode(background=[255, 255, 255])" in refusal(sketches)
    assert "bad: 1" in headrace("inspect", scans, status=1).stdout

    def decoded(folder, options):
        return export(folder, "--pipeline", f"decode({options})")["features"][0]

    np.testing.assert_array_equal(decoded(scans, "1, uint16")[0], DEPTHS // 8)
    np.testing.assert_array_equal(decoded(scans, "dtype=uint8")[2], DEPTHS // 8 >> 8)
    np.testing.assert_array_equal(decoded(sketches, "4"), drawing.transpose(2, 0, 1))
    np.testing.assert_array_equal(decoded(sketches, "1, background=255")[0], 255 - drawing[..., 3])
    assert not decoded(sketches, "3").any()


def test_a_grey_window_of_a_jpeg_is_that_window_of_pillows_grey(export, pets):
    found = export(pets, "--pipeline", "decode(1) | center_crop(20, 20)")
    assert_same(found, export(pets, "--pipeline", "grayscale | center_crop(20, 20)"))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_float_images_with_their_channels_last_are_resized_as_bytes_are(export, tmp_path, dtype):
    images = np.random.default_rng(0).integers(0, 256, (2, 9, 11, 3), np.uint8)
    np.save(tmp_path / "bytes.npy", images)
    np.save(tmp_path / "floats.npy", images.astype(dtype))
    flags = ["--pipeline", "resize(5, 7, nearest) | random_flip(1)"]
    assert_same(export(tmp_path / "floats.npy", *flags), export(tmp_path / "bytes.npy", *flags))


def test_the_sample_of_pack_version_3_still_gives_its_annotations(export):
    """Every later release must pass this as it stands. Its photograph is stored on its side."""
    assert (SAMPLES / "version-3.hrp").read_bytes()[8] == 3
    found = export(SAMPLES / "version-3.hrp")
    assert found["features"].shape == (2, 3, 12, 8)
    np.testing.assert_array_equal(found["gt"][1, 0], np.rot90(CLASSES, -1))
    np.testing.assert_array_equal(found["depth"][1], np.rot90(DEPTHS, -1))
    assert found["bbox"].tolist() == [[[1, 1, 6, 5], [0, 0, 1, 1]]] * 2
    assert found["weight"].dtype == np.float16
    cropped = export(SAMPLES / "version-3.hrp", "--pipeline", "center_crop(8, 6)")
    assert cropped["category"].tolist() == [[7]] * 2
