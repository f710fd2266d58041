"""Another compiler's or processor's build must write the bytes that the usual build does.

scripts/check-ports runs this, with the other build's command line in HEADRACE_PORT.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

sys.path.append(str(Path(__file__).parents[1] / "cli"))
from image_files import built_by_hand, written_by_pillow
from pictures import picture

USUAL = [Path(os.environ.get("HEADRACE_BIN", Path(__file__).parents[2] / "build/bin")) / "headrace"]
PORT = shlex.split(os.environ["HEADRACE_PORT"])
FILTERS = ["nearest", "bilinear", "bicubic"]
SQUARE = "resize(40, 40) | "
FLOATS = "scale_and_shift(1/255, 0) | "

# Each runs on bytes, uint16, float32 and float64.
MOVES = [
    *(f"resize(29, 77, {each})" for each in [*FILTERS, "lanczos"]),
    *(f"random_2d_rotation(3, {each})" for each in FILTERS),
    *(f"random_affine(30, 0.1, [0.7, 1.3], 15, 10, {each})" for each in FILTERS),
    *(f"random_perspective(0.6, 1, {each})" for each in FILTERS),
    *(f"elastic_distortion(40, 4, resample={each})" for each in FILTERS),
    *(f"grid_distortion(4, 0.5, resample={each})" for each in FILTERS),
    "random_resized_crop(32, 32) | random_flip | pad(5, reflect)",
]

COLORS = [
    "color_jitter(0.6, 0.6, 0.6, 0.4)",
    "grayscale | clahe",
    "clahe([1, 8], 5)",
    "equalize",
    "autocontrast",
    "solarize(100) | posterize(5) | invert | shuffle_channels",
    "gaussian_blur(9)",
    "median_blur(3) | median_blur(5) | median_blur(9)",
    "motion_blur(5) | motion_blur(21)",
    "sharpness(3)",
    "trivial_augment(bilinear)",
    "rand_augment",
    "auto_augment",
    "aug_mix",
    "sometimes(0.5, invert) | one_of(equalize, [])",
]

ON_IMAGES = [
    "resize_longest_side(50) | pad_to_size(50, 50) | five_crop(20, 20)",
    "random_resize(30, 70) | pad_to_multiple(16) | padding",
    "scale_jitter(50, 50) | pad_if_smaller(30, 30) | random_fixed_size_crop(30, 30)",
    "minimum_image_dimensions(90, 90) | center_crop(64, 64) | ten_crop(16, 16)",
    "center_resized_crop(24, 24) | channels_last | channels_first | flatten | one_hot(2)",
    "random_resized_crop(8, 8) | rename([features], [pixels]) | filter_sources([pixels])",
    "declare(features, image) | decode(channels=1) | " + SQUARE + "batch(3) | unpack | batch(4)",
    SQUARE + FLOATS + "gaussian_blur(7) | grayscale | random_erasing(1, noise=true)",
    SQUARE + FLOATS + "normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])",
    SQUARE + FLOATS + "normalize | cast(float16)",
    SQUARE + FLOATS + "normalize | cast(bfloat16) | cast(float32)",
    SQUARE + FLOATS + "whiten(4)",
    SQUARE + FLOATS + "mixup(0.4)",
    SQUARE + "cut_mix(label_smoothing=0.1)",
]

ON_OBJECTS = [
    "random_iou_crop | random_zoom_out | random_flip | convert_boxes(relative_cxcywh)",
    "random_affine(30, 0.1, [0.7, 1.3], 15) | random_perspective | elastic_distortion(30, 4)",
]

ON_TABLES = [
    "standardize | standardize_targets",
    "bucketize([price, day]) | vocabulary([town]) | cross([town, price], 97)",
    "hash_buckets([town, price], 1000)",
]

ON_NUMBERS = [
    "views({})".format(
        ", ".join(
            f"cast({first}) | cast({second})"
            for first in ["float64", "float32", "float16", "bfloat16", "int64", "uint64"]
            for second in ["int8", "uint8", "int32", "uint32", "int64", "float16", "float32"]
        )
    ),
    "cast(float32) | scale_and_shift(1e-3, 0)",
]


def names_offered(tmp_path, pipeline):
    """The names that the error for an unknown one lists."""
    line = [*USUAL, "export", tmp_path, "--out", tmp_path / "out", "--pipeline", pipeline]
    message = subprocess.run(line, capture_output=True, text=True, check=False).stderr
    return set(re.split(", | and ", re.search(r"out of (.*)", message)[1]))


def views_of(pipelines):
    """One pipeline that gives the result of each, since an emulator is slow to start."""
    return f"views({', '.join(pipelines)})"


@pytest.fixture
def expect_same(tmp_path_factory):
    """Runs a command with both builds, and compares what each writes to the path that ends it."""

    def digests(program, arguments):
        folder = tmp_path_factory.mktemp("written")
        line = [*program, *map(str, arguments), folder / "result"]
        result = subprocess.run(line, capture_output=True, text=True, check=False)
        assert result.returncode == 0, result.stderr
        files = [path for path in folder.rglob("*") if path.is_file()]
        assert files
        return {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in files}

    def compare(*arguments):
        assert digests(PORT, arguments) == digests(USUAL, arguments)

    return compare


@pytest.fixture
def expect_same_batches(expect_same):
    def compare(data, pipeline="", *flags):
        expect_same("export", data, "--pipeline", pipeline, "--shuffle", *flags, "--out")

    return compare


@pytest.fixture(scope="session")
def pets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pets")
    for number in range(12):
        path = folder / f"{['cat', 'dog'][number % 2]}.{number}.jpg"
        picture(50 + 3 * number, 110 - 5 * number).save(path, subsampling=number % 3)
    return folder


@pytest.fixture(scope="session")
def objects(tmp_path_factory):
    """Images with boxes and polygons, in COCO's layout."""
    folder = tmp_path_factory.mktemp("objects")
    draws = np.random.default_rng(1)
    images, annotations = [], []
    for number in range(6):
        picture(60 + number, 80).save(folder / f"{number}.png")
        images.append({"id": number, "file_name": f"{number}.png"})
        images[-1] |= {"height": 60 + number, "width": 80}
        for _ in range(3):
            box = draws.uniform(5, 29, 4).tolist()
            polygon = draws.uniform(0, 60, (1, 10)).tolist()
            annotations.append({"image_id": number, "category_id": 1, "bbox": box})
            annotations[-1]["segmentation"] = polygon
    content = {"images": images, "annotations": annotations, "categories": [{"id": 1, "name": "a"}]}
    (folder / "instances.json").write_text(json.dumps(content))
    return folder / "instances.json"


@pytest.fixture(scope="session")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("table") / "houses.csv"
    draws = np.random.default_rng(2)
    lines = [",".join(["town", "price", "day", *(f"x{column}" for column in range(40)), "rent"])]
    for row in range(600):
        town = ["Åre", "Zürich", "東京", "Leeds", "?"][draws.integers(5)]
        numbers = draws.normal(size=41) * 10.0 ** np.arange(-20, 21)
        day = f"2024-{1 + row % 12:02}-{1 + row % 28:02}T{row % 24:02}:07Z"
        lines.append(",".join([town, f'"€{row * 37.13:,.2f}"', day, *map(str, numbers)]))
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


@pytest.fixture
def real_data():
    if not os.environ.get("HEADRACE_TEST_DATA"):
        pytest.skip("HEADRACE_TEST_DATA is not set")
    return Path(os.environ["HEADRACE_TEST_DATA"])


def test_the_pipelines_here_name_every_transformer(pets):
    pipelines = MOVES + COLORS + ON_IMAGES + ON_OBJECTS + ON_TABLES + ON_NUMBERS
    used = set(re.findall(r"\w+", " ".join(pipelines)))
    assert names_offered(pets, "zzz") - used == {"recipe"}


@pytest.mark.parametrize("start", ["", "decode(dtype=uint16) |", FLOATS, "cast(float64) |"])
def test_moves(expect_same_batches, pets, start):
    expect_same_batches(pets, start + views_of(MOVES))


def test_changes_of_color(expect_same_batches, pets):
    expect_same_batches(pets, views_of(COLORS), "--epochs", 4)


@pytest.mark.parametrize("pipeline", ON_IMAGES)
def test_images(expect_same_batches, pets, pipeline):
    expect_same_batches(pets, pipeline)


@pytest.mark.parametrize("pipeline", ON_OBJECTS)
def test_boxes_and_masks(expect_same_batches, objects, pipeline):
    expect_same_batches(objects, pipeline, "--epochs", 3)


def test_every_recipe(expect_same_batches, pets, objects):
    for name in sorted(names_offered(pets, "recipe(zzz)")):
        data = objects if re.match("segmentation|detection|ssd", name) else pets
        size = "" if re.fullmatch("detection|detection_multiscale|ssd.*", name) else ", size=64"
        for evaluation in ["false", "true"]:
            expect_same_batches(data, f"recipe({name}{size}, evaluation={evaluation})")


@pytest.mark.parametrize("pipeline", ON_NUMBERS, ids=["cast", "scale"])
def test_numbers_at_the_limits_of_each_type(expect_same_batches, tmp_path, pipeline):
    powers = 2.0 ** np.arange(-160, 140)
    sizes = np.concatenate([powers, powers * 1.0004882812, powers - 0.5, [0, np.inf, np.nan]])
    np.save(tmp_path / "numbers.npy", np.stack([sizes, -sizes])[:, None, None])
    expect_same_batches(tmp_path / "numbers.npy", pipeline)


@pytest.mark.parametrize("pipeline", ["", *ON_TABLES])
def test_tables(expect_same_batches, table, pipeline):
    expect_same_batches(table, pipeline)


@pytest.mark.parametrize("name", ["standardize", "normalize", "whiten"])
def test_what_is_fitted_has_the_same_digits(tmp_path, tmp_path_factory, name):
    """A resumed run compares them, and a batch of float32 would hide most of them."""
    draws = np.random.default_rng(3)
    data = tmp_path / "vectors.npz"
    np.savez(data, features=draws.standard_normal((1500, 150), "f4"), targets=np.arange(1500) % 2)

    def fitted(program):
        run = tmp_path_factory.mktemp("run")
        flags = ["--model", "linear", "--pipeline", name, "--epochs", "1", "--batch-size", "700"]
        subprocess.run([*program, "train", data, *flags, "--out", run], check=True)
        saved = (run / "model.safetensors").read_bytes()
        return hashlib.sha256(re.search(name.encode() + rb"\(.*?\)", saved)[0]).hexdigest()

    assert fitted(PORT) == fitted(USUAL)


@pytest.mark.parametrize("decoding", ["", "decode(channels=4, dtype=uint16)"])
def test_image_formats(expect_same_batches, tmp_path, decoding):
    files = written_by_pillow() | {name: file for name, (file, _) in built_by_hand().items()}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    picture(21, 35).convert("YCbCr").save(tmp_path / "plain-ycbcr.tiff")
    Image.frombytes("LAB", (35, 21), picture(21, 35).tobytes()).save(tmp_path / "lab.tiff")
    expect_same_batches(tmp_path, decoding, "--task", "none")


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("usual.heic", []),
        ("444.heic", ["-p", "chroma=444"]),
        ("limited.heic", ["--full_range_flag", "0"]),
        ("usual.avif", ["--avif"]),
    ],
)
def test_heic_and_avif(expect_same_batches, tmp_path, name, flags):
    picture(256, 384).save(tmp_path / "in.png")
    subprocess.run(["heif-enc", *flags, "-o", name, "in.png"], cwd=tmp_path, check=True)
    expect_same_batches(tmp_path / name)


@pytest.mark.parametrize(
    "flags", [[], ["--shuffle"], ["--pipeline", "resize(32)", "--jpeg-quality", "90"]]
)
def test_packs_that_are_written(expect_same, pets, flags):
    expect_same("pack", *flags, pets)


def test_real_photographs(expect_same, expect_same_batches, real_data, tmp_path):
    for data in [real_data / "imagenet", real_data / "dogs-vs-cats/train"]:
        some = ["--subset", "0:48"]
        expect_same_batches(data, "random_resized_crop(96, 96) | clahe", *some, "--epochs", 2)
        expect_same("pack", *some, data)
        subprocess.run([*USUAL, "pack", *some, data, tmp_path / "some.hrp"], check=True)
        expect_same_batches(tmp_path / "some.hrp", "random_fixed_size_crop(24, 24)")


def test_files_of_public_test_suites(expect_same_batches, real_data):
    expect_same_batches(real_data / "awkward-images", "", "--task", "none", "--on-error", "skip")


def test_a_real_table(expect_same_batches, real_data):
    expect_same_batches(real_data / "adult/adult.data", "standardize | bucketize | vocabulary")
