import csv
import json
import os
import re
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pack_format
import pytest
from archives import assert_same
from pictures import images_by_key, picture

SAMPLE = Path(__file__).parents[1] / "samples/version-1.hrp"
CROP32 = "minimum_image_dimensions(256,256) | random_fixed_size_crop(32,32)"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def out(tmp_path_factory):
    """A pack's path, in a folder of its own."""
    return tmp_path_factory.mktemp("pack") / "data.hrp"


def test_a_pack_and_a_cache_export_what_the_folder_does(headrace, export, pets, out):
    assert f"packed 30 examples into {out}" in headrace("pack", pets, out).stdout
    flags = ("--pipeline", CROP32, "--epochs", 3, "--shuffle", "--batch-size", 8)
    expected = export(pets, *flags)
    assert_same(export(out, *flags), expected)
    assert_same(export(pets, *flags, "--cache", "1M"), expected)


def test_a_split_and_a_subset_choose_what_is_packed(headrace, export, digits, out):
    part = ("--split", "test", "--subset", "5:15")
    headrace("pack", digits, out, *part)
    assert_same(export(out), export(digits, *part))


def test_a_bad_file_fails_the_pack_unless_it_is_skipped(headrace, pets, out, tmp_path):
    shutil.copytree(pets, tmp_path / "pets")
    (tmp_path / "pets/cat.4.jpg").write_text("no picture")
    picture(9, 9).save(tmp_path / "pets/cat.99.png")
    error = headrace("pack", tmp_path / "pets", out, status=1).stderr
    assert re.search("cat.4.jpg: it is not a JPEG.*--on-error skip", error)
    assert contents(out.parent) == {}
    result = headrace("pack", tmp_path / "pets", out, "--on-error", "skip")
    assert "1 stored as they are, 1 marked bad" in result.stdout
    assert "bad: cat.4.jpg: it is not a JPEG" in result.stderr
    error = headrace("profile", out, status=1).stderr
    assert "data.hrp, example cat.4.jpg: it was bad when packed" in error


@pytest.mark.parametrize(
    "flags", [("--jpeg-quality", 0), ("--jpeg-quality", 101), ("--on-error", "ignore")]
)
def test_bad_flags_are_bad_usage(headrace, pets, out, flags):
    assert flags[0] in headrace("pack", pets, out, *flags, status=2).stderr


def test_a_file_that_is_no_pack_is_not_replaced(headrace, pets, out):
    out.write_text("my notes")
    assert "is no pack" in headrace("pack", pets, out, status=2).stderr
    assert contents(out.parent) == {"data.hrp": b"my notes"}


def test_a_full_disk_leaves_the_earlier_pack_and_nothing_else(headrace, pets, out):
    shutil.copy(SAMPLE, out)

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))

    error = headrace("pack", pets, out, status=1, preexec_fn=limit_files).stderr
    assert f"{out}: cannot write: File too large" in error
    assert contents(out.parent) == {"data.hrp": SAMPLE.read_bytes()}


def is_writing(process, folder):
    try:
        files = Path(f"/proc/{process.pid}/fd").iterdir()
        return any(file.readlink().parent == folder and file.stat().st_size for file in files)
    except FileNotFoundError:
        return False


def has_unnamed_files(folder):
    try:
        os.close(os.open(folder, os.O_TMPFILE | os.O_WRONLY))
    except OSError:
        return False
    return True


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
def test_a_kill_leaves_the_earlier_pack_and_nothing_else(command, out, tmp_path, stop):
    shutil.copy(SAMPLE, out)
    picture(400, 400).save(tmp_path / "0.jpg", quality=90, progressive=True)
    for number in range(1, 3000):
        (tmp_path / f"{number}.jpg").symlink_to("0.jpg")
    with subprocess.Popen(command("pack", tmp_path, out, "--workers", 1)) as process:
        try:
            while process.poll() is None and not is_writing(process, out.parent.resolve()):
                time.sleep(0.01)
            process.send_signal(stop)
            assert process.wait(timeout=60) == -stop
        finally:
            process.kill()
    assert out.read_bytes() == SAMPLE.read_bytes()
    if stop != signal.SIGKILL or has_unnamed_files(out.parent):
        assert list(out.parent.iterdir()) == [out]


def test_the_specification_is_enough_to_read_the_sample(export):
    classes, keys, columns = pack_format.read_pack(SAMPLE.read_bytes())
    assert (classes, keys) == (["cat", "dog"], list("012345678"))
    assert {kind for column in columns.values() for kind, _ in column} == {None, *range(5)}
    assert columns["ids"][8] == (pack_format.BAD, "it is not a JPEG or PNG image")
    exported = export(SAMPLE, "--subset", ":8")
    for name, column in columns.items():
        source = {"features": exported[name], "features.shapes": exported.get(f"{name}.shapes")}
        for key, value in images_by_key(exported | source).items():
            np.testing.assert_array_equal(column[int(key)][1], value, f"{name} {key}")


def test_train_caches_by_default_and_the_other_commands_when_asked(headrace, pets):
    def cache(*arguments):
        return json.loads(headrace(*arguments, pets, "--batch-size", 5, "--json").stdout)["cache"]

    assert cache("profile", "--epochs", 3) == {"capacity": 0, "bytes": 0, "hits": 0, "misses": 0}
    asked = cache("profile", "--epochs", 3, "--cache", "2M")
    assert 0 < asked["bytes"] <= asked["capacity"] == 2 << 20
    assert min(asked["hits"], asked["misses"]) >= 30
    train = ("train", "--model", "linear", "--epochs")
    assert cache(*train, 3)["hits"] >= 30
    assert cache(*train, 1)["capacity"] == cache(*train, 2, "--cache", 0)["capacity"] == 0
    assert cache(*train, 1, "--cache", "2M", "--valid-fraction", 0.5)["capacity"] == 1 << 20


def test_block_shuffling_mixes_the_blocks_that_were_asked_for(headrace, export, digits):
    keys = export(digits, "--block-shuffle", "--block-size", 10, "--blocks-mixed", 1)["keys"]
    rows = np.array(keys, int)
    assert sorted(rows) == list(range(60)) != list(rows)
    for block in rows.reshape(6, 10):
        assert np.isin((block + 1) % 60, block).sum() == 9
    assert "--block-shuffle" in headrace("profile", digits, "--block-size", 4, status=2).stderr


def test_awkward_jpegs_are_the_same_from_folder_cache_and_pack(
    headrace, export, real_data, out, tmp_path
):
    with open(real_data / "awkward-images/expected.tsv") as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["path"][-4:] == ".jpg"]
    names = [f"{number:03}.jpg" for number in range(len(rows))]
    for name, row in zip(names, rows, strict=True):
        (tmp_path / name).symlink_to(real_data / "awkward-images" / row["path"])
    report = headrace("pack", tmp_path, out, "--on-error", "skip").stderr
    bad = re.findall(r"^bad: (\S+):", report, re.MULTILINE)
    assert 0 < len(bad) < len(rows) / 2
    for name in bad:
        at = names.index(name)
        assert rows[at]["expect"] in ("error", "either"), rows[at]["path"]
        assert name in headrace("profile", out, "--subset", f"{at}:{at + 1}", status=1).stderr
        (tmp_path / name).unlink()

    headrace("pack", tmp_path, out)
    for pipeline in ["", CROP32, "resize(20,20) | random_flip"]:
        flags = ("--pipeline", pipeline, "--epochs", 3, "--batch-size", 4)
        expected = export(tmp_path, *flags)
        assert_same(export(out, *flags), expected)
        assert_same(export(tmp_path, *flags, "--cache", "3M"), expected)


@pytest.mark.skipif(bool(os.environ.get("HEADRACE_SANITIZERS")), reason="too slow")
def test_a_pack_of_photographs_is_at_most_a_fifth_larger(headrace, export, real_data, out):
    folder = real_data / "dogs-vs-cats/train"
    assert "stored as they are" not in headrace("pack", folder, out).stdout
    assert out.stat().st_size <= 1.2 * sum(path.stat().st_size for path in folder.rglob("*.jpg"))
    assert_same(export(out, "--pipeline", CROP32), export(folder, "--pipeline", CROP32))


def test_fuels_photographs_are_kept_exactly_or_as_much_smaller_jpegs(
    headrace, export, real_data, out
):
    fuel = real_data / "fuel/dogs_vs_cats.hdf5"
    expected = export(fuel)
    headrace("pack", fuel, out)
    assert_same(export(out), expected)
    exact_size = out.stat().st_size
    headrace("pack", fuel, out, "--jpeg-quality", 90)
    assert out.stat().st_size < exact_size / 3
    difference = export(out)["image_features"].astype(int) - expected["image_features"]
    assert 0 < np.abs(difference).mean() < 4
