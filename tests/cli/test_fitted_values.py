"""`normalize` and `whiten`, fitted by the command, against NumPy."""

import json
import shutil

import numpy as np
import pytest
from pictures import channels_first, images_by_key, picture
from PIL import Image


def save(folder, features):
    np.save(folder / "features.npy", features)
    np.save(folder / "targets.npy", np.arange(len(features)) % 2)
    return folder


def photographs(count, side):
    return np.stack([channels_first(picture(side, side + n))[:, :, -side:] for n in range(count)])


def patches_of(images, side):
    """A row for each patch, in the order channel, row, column."""
    count, channels, height, width = images.shape
    grid = images.reshape(count, channels, height // side, side, width // side, side)
    return grid.transpose(0, 2, 4, 1, 3, 5).reshape(-1, channels * side * side)


def whitened(rows, epsilon):
    centred = rows - rows.mean(axis=0, dtype=float)
    _, singular, directions = np.linalg.svd(centred / np.sqrt(len(rows)), full_matrices=False)
    variances = singular**2 + epsilon * np.mean(singular**2)
    return centred @ directions.T / np.sqrt(variances) @ directions


def test_normalize_weighs_all_pixels_alike_and_passes_over_a_bad_file(export, pets, tmp_path):
    folder = shutil.copytree(pets, tmp_path / "pets")
    originals = {file.name: channels_first(Image.open(file)) / 255 for file in folder.iterdir()}
    (folder / "cat.99.jpg").write_bytes((pets / "cat.0.jpg").read_bytes()[:200])
    pixels = np.hstack([image.reshape(3, -1) for image in originals.values()])
    mean, std = pixels.mean(axis=1)[:, None, None], pixels.std(axis=1)[:, None, None]
    flags = ["--pipeline", "scale_and_shift(1/255,0) | normalize", "--on-error", "skip"]
    results = images_by_key(export(folder, *flags))
    assert results.keys() == originals.keys()
    for key, image in originals.items():
        np.testing.assert_allclose(results[key], (image - mean) / std, atol=1e-6)


def test_normalize_takes_channels_last_gaps_constants_and_values_far_from_zero(export, tmp_path):
    images = np.random.default_rng(0).normal([1e9, 0.1, -3], [1, 0, 5], (40, 6, 5, 3))
    images[3, 2, 1, 2] = np.nan
    result = export(save(tmp_path, images), "--pipeline", "normalize")["features"]
    std = np.nanstd(images, axis=(0, 1, 2))
    std[1] = 1
    expected = (images - np.nanmean(images, axis=(0, 1, 2))) / std
    np.testing.assert_allclose(result, expected.transpose(0, 3, 1, 2), atol=1e-5)


@pytest.mark.parametrize(("side", "epsilon"), [(1, 0), (2, 0.001), (4, 0.1)])
def test_whiten_is_zca_of_the_patches(export, tmp_path, side, epsilon):
    images = photographs(40, 12)[:, :, :8]
    result = export(save(tmp_path, images), "--pipeline", f"whiten({side}, {epsilon})")["features"]
    assert (result.dtype, result.shape) == (np.float32, images.shape)
    expected = whitened(patches_of(images, side), epsilon)
    np.testing.assert_allclose(patches_of(result, side), expected, atol=2e-5)


def test_whiten_gives_vectors_unit_covariance_and_passes_over_gaps(export, tmp_path):
    random = np.random.default_rng(0)
    vectors = 1e6 + random.normal(size=(300, 7)) @ random.normal(size=(7, 7))
    vectors[0, 3] = np.nan
    result = export(save(tmp_path, vectors), "--pipeline", "whiten(epsilon=0)")["features"]
    assert np.isnan(result[0]).all()
    np.testing.assert_allclose(result[1:], whitened(vectors[1:], 0), atol=1e-4)
    np.testing.assert_allclose(np.cov(result[1:].T, bias=True), np.eye(7), atol=1e-4)


def test_whiten_draws_its_patches_from_all_over_images_of_any_size(export, pets):
    results = images_by_key(export(pets, "--pipeline", "whiten(epsilon=0)"))
    pixels = np.hstack([image.reshape(3, -1) for image in results.values()])
    assert pixels.shape[1] > 3 * 1024 * len(results)
    np.testing.assert_allclose(pixels.mean(axis=1), 0, atol=0.03)
    np.testing.assert_allclose(np.cov(pixels), np.eye(3), atol=0.03)


def test_a_run_keeps_what_was_fitted_and_resumes(headrace, pets, tmp_path):
    pipeline = "random_resized_crop(16,16) | normalize | whiten(8) | flatten"
    flags = ["--pipeline", pipeline, "--model", "linear", "--out", tmp_path / "run", "--json"]
    flags += ["--valid-subset", "24:30", "--device", "cpu"]
    headrace("train", pets, *flags, "--epochs", 1)
    resumed = json.loads(headrace("train", pets, *flags, "--epochs", 2, "--resume").stdout)
    # Fitted again to these six, the pipeline would give another loss.
    again = headrace("evaluate", tmp_path / "run", pets, "--subset", "24:30", "--json")
    assert json.loads(again.stdout)["loss"] == pytest.approx(resumed["epochs"][-1]["valid_loss"])
