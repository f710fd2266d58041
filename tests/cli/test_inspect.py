import json
import os
import shutil

import pytest
from pictures import picture
from PIL import Image


@pytest.fixture
def messy(pets, tmp_path):
    """The pets, with a PNG, an empty file and a JPEG that has lost some of its middle."""
    folder = shutil.copytree(pets, tmp_path / "messy")
    picture(200, 10).save(folder / "cat.30.jpg", "png")
    (folder / "dog.31.jpg").touch()
    whole = (folder / "cat.0.jpg").read_bytes()
    (folder / "cat.0.jpg").write_bytes(whole[:-500] + whole[-2:])
    return folder


def test_good_data_is_summarised_and_exits_with_0(headrace, pets, digits):
    result = headrace("inspect", pets)
    assert result.stderr.splitlines()[-1] == "classes     2: cat, dog"
    assert result.stdout.splitlines() == [
        "examples: 30",
        "features: uint8 (3, ?, ?)",
        "  kind: image",
        "  sizes: smallest (3, 40, 61), median (3, 54, 75), largest (3, 69, 90)",
        "  formats: 30 JPEG",
        "targets: int64 ()",
        "  kind: label",
        "classes: 2",
        "  label  examples  name",
        "      0        15  cat",
        "      1        15  dog",
        "bad: 0",
    ]
    report = json.loads(headrace("inspect", digits, "--split", "test", "--json").stdout)
    assert (report["examples"], report["classes"], report["bad"]) == (20, ["0", "1", "2"], [])
    assert report["examples_per_class"] == [7, 7, 6]
    assert report["sources"][0]["largest"] == [1, 4, 4]


def test_each_bad_file_is_listed_and_the_status_is_1(headrace, messy):
    result = headrace("inspect", messy, "--json", status=1)
    assert "2 of 32 examples are bad" in result.stderr
    report = json.loads(result.stdout)
    bad = {entry["key"]: entry["error"] for entry in report["bad"]}
    assert sorted(bad) == ["cat.0.jpg", "dog.31.jpg"]
    assert "its data ends before its picture does" in bad["cat.0.jpg"]
    assert report["sources"][0]["formats"] == {"JPEG": 29, "PNG": 1}
    assert "  dog.31.jpg: the file is empty\n" in headrace("inspect", messy, status=1).stdout


def test_names_of_any_bytes_stay_text(headrace, tmp_path):
    for name in [b"\x1b[2Jred/caf\xe9.jpg", '猫/"two\nlines".jpg'.encode()]:
        path = tmp_path / os.fsdecode(name)
        path.parent.mkdir()
        path.touch()
    text = headrace("inspect", tmp_path, status=1, encoding="utf-8").stdout
    assert "  \\x1b[2Jred/caf\\xe9.jpg: the file is empty\n" in text
    assert '  猫/"two\\x0alines".jpg: the file is empty\n' in text
    assert "\x1b" not in text
    report = json.loads(headrace("inspect", tmp_path, "--json", status=1, encoding="utf-8").stdout)
    keys = [entry["key"] for entry in report["bad"]]
    assert keys == ["\x1b[2Jred/caf\ufffde9.jpg", '猫/"two\nlines".jpg']


def test_the_sheet_leaves_out_bad_files_and_follows_the_flags(headrace, messy, tmp_path):
    def sheet(*flags):
        headrace("inspect", messy, "--sheet", tmp_path / "sheet.png", *flags, status=1)
        with Image.open(tmp_path / "sheet.png") as image:
            return image.tobytes()

    plain = sheet()
    assert sheet("--workers", 1, "--batch-size", 3) == plain
    assert sheet("--seed", 2) != plain
    assert sheet("--pipeline", "resize(8, 8) | scale_and_shift(1/255, 0) | flatten") != plain


def test_a_sheet_that_cannot_be_made_is_an_error(headrace, pets, tmp_path):
    out = tmp_path / "sheet.png"
    result = headrace("inspect", pets, "--sheet", out, "--pipeline", "flatten", status=2)
    assert "flattened from images of different sizes" in result.stderr
    result = headrace("inspect", pets, "--pipeline", "flatten | resize(8, 8)", status=2)
    assert result.stdout == ""
    result = headrace("inspect", pets, "--sheet", tmp_path / "absent/sheet.png", status=1)
    assert "absent/sheet.png" in result.stderr
    assert list(tmp_path.iterdir()) == []
