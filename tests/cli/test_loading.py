"""The flags that every loading command shares: bad files, shards and balanced classes."""

import json
import shutil

import numpy as np
import pytest
from pictures import images_by_key
from PIL import Image

CROPS = ("--pipeline", "random_fixed_size_crop(8, 9)")


@pytest.fixture
def messy(pets, tmp_path):
    folder = shutil.copytree(pets, tmp_path / "messy")
    for name in ("cat", "dog"):
        (folder / name).mkdir()
        for path in folder.glob(f"{name}.*"):
            path.rename(folder / name / path.name)
    (folder / "cat/cat.0.jpg").write_bytes(b"")
    (folder / "dog/\x1b[2J.jpg").write_text("<html>not found</html>")
    return folder


def test_a_bad_file_fails_with_its_name_its_cause_and_the_flag(headrace, messy, tmp_path):
    result = headrace("export", messy, "--out", tmp_path / "out", status=1)
    assert "cat.0.jpg: the file is empty" in result.stderr
    assert "--on-error" in result.stderr
    assert "dog/\\x1b[2J.jpg" in headrace("profile", messy, "--subset", "1:", status=1).stderr


@pytest.mark.parametrize(
    ("choice", "examples", "verb"), [("skip", 29, "skipped"), ("substitute", 31, "replaced")]
)
def test_what_is_left_out_is_counted_and_listed(headrace, messy, choice, examples, verb):
    result = headrace("profile", messy, "--on-error", choice, "--epochs", 2, "--json")
    report = json.loads(result.stdout)
    assert [epoch["examples"] for epoch in report["epochs"]] == [examples] * 2
    assert report["bad_count"] == 4
    assert {bad["key"] for bad in report["bad"]} == {"cat/cat.0.jpg", "dog/\x1b[2J.jpg"}
    assert result.stderr.count("bad: cat/cat.0.jpg: the file is empty") == 1
    assert f"{verb} 2 bad examples" in result.stderr
    assert "\x1b" not in result.stderr


def test_export_and_train_go_on_through_empty_batches(export, headrace, messy):
    flags = ("--on-error", "skip", "--batch-size", 1)
    assert len(images_by_key(export(messy, *flags))) == 29
    result = headrace("train", messy, *flags, "--epochs", 1, "--valid-subset", ":4", "--json")
    assert "valid_accuracy" in json.loads(result.stdout)["epochs"][0]
    for path in messy.rglob("*.jpg"):
        path.write_bytes(b"")
    assert export(messy, *flags)["features"].shape == (0, 3, 0, 0)


def test_damage_outside_the_window_is_refused_or_gets_pillows_pixels(
    refusal, export, pets, tmp_path
):
    file = (pets / "dog.29.jpg").read_bytes()
    (tmp_path / "hurt.jpg").write_bytes(file[:-60] + file[-2:])
    message = refusal(tmp_path, "--pipeline", "center_crop(2, 2)")
    assert "hurt.jpg: the JPEG is damaged" in message
    assert "--accept-damage" in message
    pillows = np.asarray(Image.open(tmp_path / "hurt.jpg")).transpose(2, 0, 1)
    np.testing.assert_array_equal(export(tmp_path, "--accept-damage")["features"][0], pillows)


@pytest.mark.parametrize(
    ("remainder", "sizes"), [("keep", [8, 8, 7, 7]), ("pad", [8] * 4), ("drop", [7] * 4)]
)
def test_shards_share_out_the_same_crops(export, pets, remainder, sizes):
    whole = export(pets, *CROPS, "--shuffle")
    flags = (*CROPS, "--shuffle", "--batch-size", 7, "--remainder", remainder)
    ranks = [export(pets, *flags, "--shard", f"{rank}/4") for rank in range(4)]
    assert [len(rank["keys"]) for rank in ranks] == sizes
    first_round = np.concatenate([rank["features"][:7] for rank in ranks])
    np.testing.assert_array_equal(first_round, whole["features"][:28])


@pytest.mark.parametrize(
    "flags", ["--shard 4/4", "--shard 1", "--shard 0/0", "--remainder pad", "--on-error ignore"]
)
def test_a_wrong_flag_is_bad_usage(headrace, pets, flags):
    assert flags.split()[0] in headrace("profile", pets, *flags.split(), status=2).stderr


def test_balance_classes_draws_a_rare_class_as_often(export, pets, tmp_path):
    for path in [*pets.glob("cat.*"), pets / "dog.1.jpg"]:
        shutil.copy(path, tmp_path)
    assert export(tmp_path, *CROPS)["targets"].sum() == 1
    assert export(tmp_path, *CROPS, "--balance-classes")["targets"].sum() == 8


def test_a_sequential_pipeline_is_exported_but_cannot_seek(export, headrace, pets, tmp_path):
    padded = export(pets, "--pipeline", "batch(30) | padding")
    assert padded["features"].shape == (30, 3, 69, 90)
    assert padded["features_mask"].sum() == sum((40 + n) * (90 - n) for n in range(30))
    by_tens = export(pets, "--pipeline", "batch(10) | padding")
    assert len(np.unique(by_tens["features.shapes"], axis=0)) > 1
    flags = ("--out", tmp_path, "--pipeline", "unpack", "--start-batch", 1)
    assert "sequential" in headrace("export", pets, *flags, status=2).stderr
