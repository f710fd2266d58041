import csv
import io
import json
import os
import random
import re
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from image_files import bmp, built_by_hand, png_chunk, saved, tiff, written_by_pillow
from pictures import channels_first, images_by_key, picture
from PIL import Image, ImageOps

WINDOW = "resize(30, 19) | center_crop(11, 7)"

# The awkward images that are sound, but that 8-bit RGB would ruin, with the option for each.
RUINED = {
    "pillow/16bit.cropped.tif": "decode(dtype=uint16)",
    "pillow/i_trns.png": "decode(dtype=uint16)",
    "pngsuite/tm3n3p02.png": "decode(background=[255, 255, 255])",
}


@pytest.fixture(scope="module")
def kinds():
    """Every kind of file by name, with its pixels."""
    found = {
        name: (file, channels_first(Image.open(io.BytesIO(file))))
        for name, file in written_by_pillow().items()
    }
    for name, (file, pixels) in built_by_hand().items():
        found[name] = (file, np.broadcast_to(pixels.transpose(2, 0, 1), (3, *pixels.shape[:2])))
    return found


@pytest.fixture
def folder(tmp_path_factory):
    """Writes files, given by name, into a new folder."""

    def write(files):
        path = tmp_path_factory.mktemp("images")
        for name, file in files.items():
            (path / name).write_bytes(file)
        return path

    return write


@pytest.fixture
def errors(headrace):
    """The bad files' errors by name. No library may have printed anything."""

    def run(data):
        result = headrace("inspect", data, "--json", status=1)
        account = r"((format|examples|sources|classes|passed over| {12}).*\n)+"
        assert re.fullmatch(account + r"headrace: .* bad\n", result.stderr)
        return {bad["key"]: bad["error"] for bad in json.loads(result.stdout)["bad"]}

    return run


@pytest.fixture
def check_every_path(headrace, export, tmp_path):
    """Compares whole images and windows with those expected, from a folder, a pack and a cache."""

    def check(data, expected, *flags):
        pack = tmp_path / "pack.hrp"
        assert "bad: " not in headrace("pack", data, pack, *flags).stderr
        windows = {}
        for name, pixels in expected.items():
            image = Image.fromarray(pixels.transpose(1, 2, 0).astype(np.uint8))
            resized = image.resize((19, 30), Image.BILINEAR)
            windows[name] = channels_first(resized.crop((6, 10, 13, 21)))
        # Of three epochs the last is kept, which comes from the cache.
        for source in [[data, *flags], [pack], [data, *flags, "--cache=64M", "--epochs=3"]]:
            for pipeline, wanted in [("", expected), (WINDOW, windows)]:
                images = images_by_key(export(*source, "--pipeline", pipeline))
                assert sorted(images) == sorted(wanted)
                for name, pixels in images.items():
                    np.testing.assert_array_equal(pixels, wanted[name], name)

    return check


def test_every_format_is_known_by_its_content(check_every_path, folder, kinds):
    data = folder({f"{name}.jpg": file for name, (file, _) in kinds.items()})
    check_every_path(data, {f"{name}.jpg": pixels for name, (_, pixels) in kinds.items()})


def test_every_format_is_found_without_an_extension(export, folder, kinds):
    images = {name.replace(".", "-"): file for name, (file, _) in kinds.items()}
    notes = {"BMW": b"BMW, Audi and other classes", "PLAN": b"P1 is the first camera", "EMPTY": b""}
    assert export(folder(images | notes))["keys"] == sorted(images)


def test_a_lab_tiff_is_converted(export, folder):
    # White, black and sRGB's red, whose a and b are signed.
    lab = np.array([[[255, 0, 0], [0, 0, 0], [138, 81, 70]]], np.uint8)
    pixels = export(folder({"a.tiff": tiff(lab, 8)}))["features"][0, :, 0].T
    np.testing.assert_allclose(pixels, [[255, 255, 255], [0, 0, 0], [255, 0, 0]], atol=40)


def test_the_most_compressed_jpeg_is_not_taken_for_too_short(export, folder):
    file = saved(Image.new("L", (800, 800), 128), "jpeg", optimize=True)
    assert len(file) < 800 * 800 / 256 + 200
    assert (export(folder({"a.jpg": file}))["features"] == 128).all()


def oriented_files(orientation):
    """Every kind of file that has an orientation, by name, with its image as stored."""
    image = picture(75, 90)
    exif = Image.Exif()
    exif[0x0112] = orientation
    tag = exif.tobytes()
    png = saved(image, "png")
    # libtiff converts this one, and would flip it too.
    grey = np.dstack([np.asarray(image)[..., 0], np.full((75, 90, 2), 128, np.uint8)])
    files = {
        "early.png": (saved(image, "png", exif=tag), image),
        "late.png": (png[:-12] + png_chunk(b"eXIf", tag[6:]) + png[-12:], image),
        "rgb.tiff": (tiff(np.asarray(image), 2, tags={274: [orientation]}), image),
        "ycbcr.tiff": (tiff(grey, 6, tags={274: [orientation], 530: [1, 1]}), image.getchannel(0)),
        "lossless.webp": (saved(image, "webp", lossless=True, exif=tag), image),
    }
    for name, file in {
        "baseline.jpg": saved(image, "jpeg", exif=tag),
        "progressive.jpg": saved(image, "jpeg", exif=tag, progressive=True),
        "cmyk.jpg": saved(image.convert("CMYK"), "jpeg", exif=tag),
    }.items():
        files[name] = (file, Image.open(io.BytesIO(file)))
    return files


@pytest.fixture(scope="module")
def oriented():
    """Files by name, and their pixels as stored and upright."""
    files, stored, upright = {}, {}, {}
    for orientation in range(1, 9):
        for kind, (file, image) in oriented_files(orientation).items():
            name = f"{orientation}-{kind}"
            tagged = image.convert("RGB")
            tagged.getexif()[0x0112] = orientation
            files[name] = file
            stored[name] = channels_first(image)
            upright[name] = channels_first(ImageOps.exif_transpose(tagged))
    assert upright["6-rgb.tiff"].shape == (3, 90, 75)
    return files, stored, upright


def test_orientation_is_applied_in_every_format_that_has_one(check_every_path, folder, oriented):
    files, _, upright = oriented
    check_every_path(folder(files), upright)


def test_orientation_can_be_ignored(check_every_path, export, folder, headrace, oriented, tmp_path):
    files, stored, _ = oriented
    data = folder(files)
    check_every_path(data, stored, "--ignore-orientation")
    headrace("pack", data, tmp_path / "tagged.hrp")
    check_every_path(tmp_path / "tagged.hrp", stored, "--ignore-orientation")
    for flags, reoriented in [([], 56), (["--ignore-orientation"], 0)]:
        report = json.loads(headrace("inspect", data, "--json", *flags).stdout)
        assert report["sources"][0]["reoriented"] == reoriented


def test_validation_data_ignores_orientation_too(headrace, folder, oriented):
    tall = oriented[0]["6-baseline.jpg"]
    wide = oriented[0]["1-baseline.jpg"]
    train, valid = folder({"a.0.jpg": wide, "b.0.jpg": wide}), folder({"b.1.jpg": tall})
    line = ["train", train, "--valid", valid, "--model=linear", "--epochs=1", "--pipeline"]
    line.append("center_crop(1, 80) | cast(float32) | flatten")
    assert "b.1.jpg is 90x75" in headrace(*line, status=1).stderr
    headrace(*line, "--ignore-orientation")


def test_a_cut_off_file_is_bad_or_has_all_its_pixels(errors, export, folder, kinds):
    cuts = {}
    for name, (file, _) in kinds.items():
        lengths = [1, 9, 20, len(file) // 4, len(file) // 2, len(file) - 9, len(file) - 1]
        cuts |= {f"{size}-{name}": file[:size] for size in lengths if 0 < size < len(file)}
    data = folder(cuts)
    bad = errors(data)
    for name, (file, _) in kinds.items():
        assert f"{len(file) // 4}-{name}" in bad
    for name in bad:
        (data / name).unlink()
    # No reader could tell that the last number has lost a digit.
    (data / f"{len(kinds['text.ppm'][0]) - 1}-text.ppm").unlink()
    for name, pixels in images_by_key(export(data)).items():
        np.testing.assert_array_equal(pixels, kinds[name.partition("-")[2]][1], name)


def test_damaged_files_are_errors_or_decode_the_same_every_time(errors, export, folder, kinds):
    draw = random.Random(1)
    mutants = {}
    for name, (file, _) in kinds.items():
        for number in range(30):
            mutant = bytearray(file)
            # The headers are at one end or the other, and matter most.
            reach = min(draw.choice([40, 200, len(file)]), len(file))
            for _ in range(draw.choice([1, 1, 3])):
                place = draw.randrange(reach) * draw.choice([1, 1, -1])
                mutant[place] = draw.choice([0, 1, 0x80, 0xFF, draw.randrange(256)])
            mutants[f"{number}-{name}"] = mutant
    data = folder(mutants)
    bad = errors(data)
    assert len(mutants) / 5 < len(bad) < len(mutants)
    for name in bad:
        (data / name).unlink()
    # In another order, so that what a decoder left unwritten would show.
    flags = ("--pipeline", "resize(16, 16, nearest)")
    first, second = (images_by_key(export(data, *flags, *more)) for more in [[], ["--shuffle"]])
    for name, pixels in first.items():
        np.testing.assert_array_equal(pixels, second[name], name)


def claims(height, width):
    """Small files whose headers state a size."""
    tiny = picture(4, 4)
    png, gif = saved(tiny, "png"), saved(tiny, "gif")
    header = png_chunk(b"IHDR", struct.pack(">II", width, height) + png[24:29])
    jpeg = saved(tiny, "jpeg")
    frame = jpeg.index(b"\xff\xc0") + 5
    return {
        "a.jpg": jpeg[:frame] + struct.pack(">HH", height, min(width, 65500)) + jpeg[frame + 4 :],
        "a.png": png[:8] + header + png[33:],
        "a.bmp": bmp(width, height, 24, bytes(99)),
        "a.ppm": f"P6 {width} {height} 255 ".encode() + bytes(99),
        "a.tiff": tiff(np.asarray(tiny), 2, tags={256: [width], 257: [height], 278: [height]}),
        "a.gif": gif[:6] + struct.pack("<HH", min(width, 65535), height) + gif[10:],
    }


def test_sizes_past_the_limits_are_refused(errors, folder):
    webp = bytearray(
        saved(picture(4, 4), "webp", save_all=True, append_images=[picture(4, 4).rotate(90)])
    )
    webp[24:30] = (16384 - 1).to_bytes(3, "little") + (16385 - 1).to_bytes(3, "little")
    bad = errors(folder(claims(16385, 16384) | {"a.webp": webp}))
    assert len(bad) == 7
    for error in bad.values():
        assert "is 16385x16384; images may have from 1 to 268435456 pixels" in error
    bad = errors(folder(claims(1, 1_000_001)))
    del bad["a.jpg"]  # It cannot state such a width.
    assert sorted(bad) == ["a.bmp", "a.png", "a.ppm", "a.tiff"]
    assert all("up to 1000000 a side" in error for error in bad.values())


def test_a_size_that_the_file_cannot_hold_is_refused(errors, folder):
    files = {name: claims(16000, 16000)[name] for name in ["a.jpg", "a.png", "a.bmp", "a.ppm"]}
    assert errors(folder(files)) == {
        "a.jpg": "the JPEG has too little data for the size that it states",
        "a.png": "the PNG is cut off",
        "a.bmp": "the BMP is cut off",
        "a.ppm": "the PNM is cut off",
    }


def test_what_cannot_be_decoded_is_named(errors, folder):
    grey = np.zeros((4, 4, 1), np.uint8)
    causes = {
        "empty.jpg": (b"", "the file is empty"),
        "page.jpg": (b"<!DOCTYPE html>", "it is an HTML or XML document"),
        "phone.heic": (b"\0\0\0\x18ftypheic", "the HEIF cannot be decoded"),
        "note.png": (
            b"hello",
            "it is not a JPEG, PNG, BMP, GIF, WebP, TIFF, HEIC, AVIF or PNM image",
        ),
        "nested.bmp": (bmp(4, 4, 0, bytes(9), coding=5), "compression 5 is not supported"),
        "long-run.bmp": (bmp(4, 4, 8, b"\x09\0\0\1", coding=1, tables=bytes(4)), "a run passes"),
        "float.tif": (saved(picture(4, 4).convert("F"), "tiff"), "floating-point samples"),
        "deep.tif": (tiff(grey.astype(np.uint32), 1), "32-bit TIFF is not supported"),
        "bands.tif": (tiff(grey.repeat(13, axis=2), 1), "13 samples a pixel is not supported"),
        "vast-tile.tif": (
            tiff(grey, 1, tile=(16, 16), tags={322: [8192], 323: [8192]}),
            "far larger",
        ),
        "high.pgm": (b"P2 1 1 7 8", "a value of 8, above its highest of 7"),
    }
    bad = errors(folder({name: file for name, (file, _) in causes.items()}))
    for name, (_, cause) in causes.items():
        assert cause in bad[name]


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """The folder, the rows of its table by path, and a folder of only the files that decode."""
    if not os.environ.get("HEADRACE_TEST_DATA"):
        pytest.skip("HEADRACE_TEST_DATA is not set")
    data = Path(os.environ["HEADRACE_TEST_DATA"]).absolute() / "awkward-images"
    with (data / "expected.tsv").open() as table:
        rows = {row["path"]: row for row in csv.DictReader(table, delimiter="\t")}
    # The one file of `either` that is decoded holds the same picture as another.
    rows["bmpsuite-good/rgb32bf.bmp"] = rows["bmpsuite-good/rgb32.bmp"]
    good = tmp_path_factory.mktemp("good")
    for path, row in rows.items():
        if row["expect"] in ["exact", "near"] and path not in RUINED:
            (good / path).parent.mkdir(exist_ok=True)
            (good / path).symlink_to(data / path)
    return data, rows, good


def test_the_awkward_images_that_are_bad_say_why(headrace, errors, awkward, tmp_path):
    data, rows, _ = awkward
    causes = {"error": "cut off", "either": "not supported"}
    expected = {
        path: causes[row["expect"]] for path, row in rows.items() if row["expect"] in causes
    } | RUINED
    headrace("pack", data, tmp_path / "all.hrp", "--on-error", "skip")
    for bad in [errors(data), errors(tmp_path / "all.hrp")]:
        assert bad.keys() == expected.keys()
        for path, cause in expected.items():
            assert cause in bad[path]


@pytest.mark.parametrize(("path", "option"), RUINED.items())
def test_an_awkward_image_that_would_be_ruined_names_the_option(
    headrace, awkward, folder, tmp_path, path, option
):
    data = folder({"a.png": (awkward[0] / path).read_bytes()})
    headrace("pack", data, tmp_path / "a.hrp")
    for source in [data, tmp_path / "a.hrp"]:
        out = tmp_path / f"{source.name}-out"
        assert option in headrace("export", source, "--out", out, status=1).stderr


def test_the_other_awkward_images_are_as_expected_on_every_path(check_every_path, export, awkward):
    _, rows, good = awkward
    images = images_by_key(export(good))
    assert images.keys() == {path for path, row in rows.items() if row["width"]} - RUINED.keys()
    for path, pixels in images.items():
        row = rows[path]
        assert pixels.shape == (3, int(row["height"]), int(row["width"])), path
        if row["expect"] == "exact":
            assert zlib.crc32(pixels.transpose(1, 2, 0).tobytes()) == int(row["crc32"], 16), path
        means = [float(row[f"mean_{channel}"]) for channel in "rgb"]
        np.testing.assert_allclose(pixels.mean(axis=(1, 2)), means, rtol=0, atol=4, err_msg=path)
    check_every_path(good, images)
