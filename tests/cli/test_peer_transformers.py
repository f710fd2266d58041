"""Pixels and draws agree with torchvision's, timm's and OpenCV's."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import BIN
from PIL import Image
from test_torchvision import PYTHON

pytestmark = pytest.mark.skipif(not PYTHON.exists(), reason="run bench/peers/install torch")

DRAWS = 2000
BOX = np.float32([[25, 15, 60, 45]])
CORNERS = np.float32([[0, 0], [79, 0], [79, 59], [0, 59]])
POLYGONS = [[5.5, 4, 50, 9.2, 41, 50.7, 20, 30, 8, 44], [30, 20, 75, 25, 60.4, 57]]
DISTORTIONS = {"elastic": "elastic_distortion(30, 4)", "grid": "grid_distortion(4, 0.4)"}
RAMPS = np.float32(np.meshgrid(np.arange(80), np.arange(60)))


def smooth_picture(height, width):
    """Its levels stop short of both ends, so that stretching them changes it."""
    coarse = np.random.default_rng(1).integers(30, 220, (height // 4, width // 4, 3), np.uint8)
    image = Image.fromarray(coarse).resize((width, height), Image.BILINEAR)
    return np.asarray(image).transpose(2, 0, 1)


PICTURE, SMALL = smooth_picture(60, 80), smooth_picture(20, 28)
BLOBS = (PICTURE[0] > 140).astype(np.uint8)


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    """Runs a pipeline on `count` copies of one example."""

    def run(pipeline, count=1, environment=None, **example):
        folder = tmp_path_factory.mktemp("ours")
        copies = {
            name: np.broadcast_to(each, (count, *each.shape)) for name, each in example.items()
        }
        np.savez(folder / "data.npz", **copies)
        command = [
            BIN / "headrace",
            "export",
            folder / "data.npz",
            "--out",
            folder / "out",
            "--pipeline",
            pipeline,
        ]
        result = subprocess.run(
            command,
            env=os.environ | (environment or {}),
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == 0, result.stderr
        return {path.stem: np.load(path) for path in (folder / "out").glob("*.npy")}

    return run


@pytest.fixture(scope="module")
def theirs(ours, tmp_path_factory):
    folder = tmp_path_factory.mktemp("theirs")
    # Distorting each pixel's own place shows where it comes from.
    fields = {name: ours(text, features=RAMPS)["features"][0] for name, text in DISTORTIONS.items()}
    corners = ours("random_perspective(0.7, 1)", 5, features=PICTURE, points=CORNERS)["points"]
    given = {"picture": PICTURE, "small": SMALL, "box": BOX, "corners": corners.round(), **fields}
    np.savez(folder / "given.npz", blobs=BLOBS, polygons=json.dumps(POLYGONS), **given)
    script = Path(__file__).with_name("peer_transformers.py")
    subprocess.run([PYTHON, script, folder / "given.npz", folder / "made.npz"], check=True)
    return dict(np.load(folder / "made.npz"))


def of_kind(theirs, kind):
    found = {name.partition(":")[2]: each for name, each in theirs.items() if name.startswith(kind)}
    assert len(found) > 3
    return found.items()


def differences(one, other):
    assert one.shape == other.shape
    return np.abs(one.astype(float) - other)


def largest_gap(one, other, slack):
    """Between two samples' distribution functions, where values within `slack` count as equal."""
    one, other = np.sort(one), np.sort(other)
    below = [
        np.searchsorted(a, a, "right") / len(a) - np.searchsorted(b, a + slack, "right") / len(b)
        for a, b in [(one, other), (other, one)]
    ]
    return np.concatenate(below).max()


# Two samples of one distribution pass this about once in 50,000 times.
LARGEST_GAP = 2.4 * np.sqrt(2 / DRAWS)


def test_fixed_geometry_gives_torchvisions_pixels(ours, theirs):
    for text, expected in of_kind(theirs, "fixed:"):
        # An affine matrix differs in its last bits.
        allowed = 0.002 if "affine" in text else 0
        assert (
            np.mean(differences(ours(text, features=PICTURE)["features"][0], expected) > 0)
            <= allowed
        ), text
    for text, count in [("five_crop(21, 33)", 5), ("ten_crop(21, 33)", 10)]:
        views = ours(text, features=PICTURE)
        assert np.array_equal(
            [views[f"features_{i}"][0] for i in range(len(views))], theirs["ten_crop"][:count]
        )


def test_a_perspective_has_torchvisions_pixels_for_its_corners(ours, theirs):
    made = ours("random_perspective(0.7, 1)", 5, features=PICTURE, points=CORNERS)
    # torchvision rounds its matrix to float32.
    assert np.mean(differences(made["features"], theirs["perspective"]) > 1) < 0.001


def test_evaluation_recipes_give_timms_values(ours, theirs):
    for name, expected in of_kind(theirs, "recipe:"):
        made = ours(f"recipe({name}, 32, evaluation=true)", features=PICTURE)["features"][0]
        np.testing.assert_allclose(made, expected, atol=1e-5, err_msg=name)


def test_random_geometry_moves_a_box_as_torchvision_does(ours, theirs):
    for text, expected in of_kind(theirs, "boxes:"):
        made = ours(f"{text} | filter_sources(boxes)", DRAWS, features=PICTURE[:1], boxes=BOX)
        for side in range(4):
            gap = largest_gap(made["boxes"].reshape(-1, 4)[:, side], expected[:, side], 0.01)
            assert gap < LARGEST_GAP, text


def test_each_result_of_a_policy_is_one_of_the_peers_and_as_likely(ours, theirs):
    for text, expected in of_kind(theirs, "finite:"):
        known, counts = np.unique(expected.reshape(len(expected), -1), axis=0, return_counts=True)
        made = ours(text, DRAWS, features=SMALL)["features"].reshape(DRAWS, -1)
        results, our_counts = np.unique(made, axis=0, return_counts=True)
        distances = np.array(
            [np.abs(known.astype(np.int16) - each).mean(axis=1) for each in results]
        )
        # The last bit of a shear can move a pixel that lies on an edge.
        assert distances.min(axis=1).max() < 0.7, text
        assert distances.min(axis=0)[counts > len(expected) / 100].max() < 0.7, text
        shares = np.bincount(distances.argmin(axis=1), our_counts, len(known)) / DRAWS
        assert np.abs(np.cumsum(shares - counts / len(expected))).max() < 0.09, text


def test_policies_have_the_peers_distributions(ours, theirs):
    directions = np.random.default_rng(0).normal(size=(SMALL.size, 4)) / np.sqrt(SMALL.size)

    def measures(images):
        rows = images.reshape(len(images), -1).astype(float)
        changes = np.abs(rows - SMALL.ravel()).mean(axis=1)
        return [rows.mean(axis=1), rows.std(axis=1), changes, *(rows @ directions).T]

    for text, expected in of_kind(theirs, "endless:"):
        made = ours(text, DRAWS, features=SMALL)["features"]
        for one, other in zip(measures(made), measures(expected), strict=True):
            assert largest_gap(one, other, 0.1) < LARGEST_GAP, text


def test_filters_give_opencvs_pixels_on_any_instruction_set(ours, theirs):
    plainest = {"OPENCV_CPU_DISABLE": "AVX512-SKX,AVX2,FMA3,FP16,AVX,SSE4.2,SSE4.1"}
    for text, expected in of_kind(theirs, "opencv:"):
        assert differences(ours(text, features=PICTURE)["features"][0], expected).max() == 0, text
    chain = " | ".join(["clahe | median_blur(5) | motion_blur(21)", *DISTORTIONS.values()])
    usual, plain = (ours(chain, 8, each, features=PICTURE)["features"] for each in (None, plainest))
    assert np.array_equal(usual, plain)


def test_distortions_remap_as_opencv_does_by_fields_of_the_stated_kind(ours, theirs):
    inner = np.s_[:, 8:-8, 8:-8]
    for name, text in DISTORTIONS.items():
        made = ours(text, features=PICTURE)["features"][0]
        assert differences(made, theirs[name])[inner].max() <= 2, name

    shifts = ours(DISTORTIONS["elastic"], 25, features=RAMPS)["features"] - RAMPS
    shifts, expected = shifts.reshape(50, 60, 80)[inner], 30 * theirs["smooth_noise"][inner]
    assert shifts.std() == pytest.approx(expected.std(), rel=0.1)
    assert np.diff(shifts).std() == pytest.approx(np.diff(expected).std(), rel=0.1)

    columns = ours(DISTORTIONS["grid"], 50, features=RAMPS)["features"][:, 0]
    assert np.ptp(columns, axis=1).max() == 0
    slopes = (
        np.stack([columns[:, 0, cell + 17] - columns[:, 0, cell + 2] for cell in range(0, 80, 20)])
        / 15
    )
    np.testing.assert_allclose(slopes.mean(axis=0), 1, atol=0.01)
    assert 1.8 < (slopes.max(axis=0) / slopes.min(axis=0)).max() < 1.4 / 0.6


def test_cocos_masks_are_those_of_its_own_tools(export, theirs, tmp_path):
    Image.fromarray(PICTURE[0]).save(tmp_path / "1.png")
    outlines = [{"size": [60, 80], "counts": str(theirs["runs"])}, POLYGONS]
    objects = [
        {"image_id": 1, "category_id": 1, "bbox": [2, 2, 70, 50], "segmentation": each}
        for each in outlines
    ]
    images = [{"id": 1, "file_name": "1.png", "height": 60, "width": 80}]
    coco = {"images": images, "annotations": objects, "categories": [{"id": 1, "name": "a"}]}
    (tmp_path / "coco.json").write_text(json.dumps(coco))
    runs, polygons = export(tmp_path / "coco.json")["masks"].reshape(2, 60, 80)
    assert np.array_equal(runs, BLOBS)
    # OpenCV also fills the pixels that an edge only touches.
    expected = theirs["polygons"]
    assert (polygons & expected).sum() > 0.99 * expected.sum()
    assert polygons.sum() < 1.08 * expected.sum()
