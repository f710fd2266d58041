import io
import json
import os
import subprocess
import tarfile
import zipfile

import numpy as np
import pytest
from archives import array_bytes, assert_same, image_bytes, write_files, write_tar, write_zip
from pictures import channels_first, images_by_key
from PIL import Image

CROP = "minimum_image_dimensions(32,32) | random_fixed_size_crop(8,8) | scale_and_shift(1/255,0)"
KAGGLE = {f"train/{['cat', 'dog'][n % 2]}.{n}.jpg": image_bytes(n) for n in range(8)}
MESSY = {
    "pets/train/cat/2.JPG": image_bytes(0),
    "pets/train/cat/2.xml": b"<annotation/>",
    "pets/train/cat/10.png": image_bytes(1, "PNG"),
    "pets/train/cat/10.xml": b"<annotation/>",
    "pets/train/cat/no extension": image_bytes(2),
    f"pets/train/猫/{'long' * 20}/{'name' * 20}.jpg": image_bytes(3),
    "pets/train/cat/._2.JPG": b"\0\5\x16\7",
    "pets/train/.cache/1.jpg": b"",
    "pets/train/cat/Thumbs.db": bytes(100),
    "pets/train/NOTES": b"",
    "pets/val/猫/1.jpg": image_bytes(4),
    "__MACOSX/pets/train/cat/1.jpg": b"",
}


def samples(numbers):
    files = {}
    for n in numbers:
        files[f"s/{n:03}.{'png' if n % 4 == 3 else 'jpg'}"] = image_bytes(n, "JPEG")
        files[f"s/{n:03}.cls"] = b"%d\n" % (n % 3)
        if n % 2:
            files[f"s/{n:03}.json"] = b"{}"
    return files


def zip64(path, files, monkeypatch):
    """With the limits lowered, Python writes every ZIP64 record for a small archive."""
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    monkeypatch.setattr(zipfile, "ZIP_FILECOUNT_LIMIT", 1)
    assert b"PK\6\6" in write_zip(path, files).read_bytes()


def streamed_zip(path, files, _):
    """Where it cannot seek, Python puts each file's sizes after its data."""

    class Unseekable(io.BytesIO):
        def seek(self, *_):
            raise OSError

    path.write_bytes(write_zip(Unseekable(), files).getvalue())


def windows_zip(path, files, _):
    write_zip(path, {name.replace("/", "\\"): data for name, data in files.items()})
    with zipfile.ZipFile(path, "a") as archive:
        archive.comment = b"downloaded from somewhere"


WRITERS = {
    "stored": lambda path, files, _: write_zip(path, files, zipfile.ZIP_STORED),
    "deflated": lambda path, files, _: write_zip(path, files),
    "zip64": zip64,
    "streamed": streamed_zip,
    "windows": windows_zip,
    "pax": lambda path, files, _: write_tar(path, {f"./{n}": d for n, d in files.items()}),
    "gnu": lambda path, files, _: write_tar(path, files, tarfile.GNU_FORMAT),
    "ustar": lambda path, files, _: write_tar(path, files, tarfile.USTAR_FORMAT),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_an_archive_gives_what_its_unpacked_folder_does(export, tmp_path, monkeypatch, kind):
    WRITERS[kind](tmp_path / "data", MESSY, monkeypatch)
    exported = export(tmp_path / "data")
    assert exported["targets"].tolist() == [0, 0, 0, 1]
    assert_same(exported, export(write_files(tmp_path / "unpacked", MESSY)))


def test_a_split_inside_an_archive_keeps_the_training_classes(export, tmp_path):
    exported = export(write_zip(tmp_path / "pets.zip", MESSY), "--split", "valid")
    assert (exported["keys"], exported["targets"].tolist()) == (["猫/1.jpg"], [1])


@pytest.mark.parametrize(
    ("write", "files"), [(write_zip, KAGGLE), (write_tar, KAGGLE), (write_tar, samples(range(8)))]
)
def test_jpegs_are_fused_packed_and_cached(headrace, export, tmp_path, write, files):
    archive = write(tmp_path / "data", files)
    flags = ("--pipeline", CROP, "--epochs", 2, "--shuffle", "--batch-size", 3)
    expected = export(archive, *flags)
    assert_same(export(archive, *flags, "--cache", "1M"), expected)
    headrace("pack", archive, tmp_path / "data.hrp")
    assert_same(export(tmp_path / "data.hrp", *flags), expected)
    report = json.loads(headrace("profile", archive, "--pipeline", CROP, "--json").stdout)
    assert "features: fused(minimum_image_dimensions | random_fixed_size_crop" in report["plan"]


def test_kaggles_folder_of_archives_has_their_splits(export, tmp_path):
    folder = write_files(tmp_path / "kaggle", {"sampleSubmission.csv.zip": b""})
    write_zip(folder / "train.zip", KAGGLE)
    write_zip(folder / "test1.zip", {"test1/7.jpg": image_bytes(7)})
    write_zip(folder / "val.zip", {"dog.1.jpg": image_bytes(1)})
    assert_same(export(folder), export(write_files(tmp_path / "unpacked", KAGGLE)))
    assert export(folder, "--split", "test")["keys"] == ["7.jpg"]
    assert export(folder, "--split", "valid")["targets"].tolist() == [1]


@pytest.mark.parametrize(("write", "extension"), [(write_zip, "zip"), (write_tar, "tar")])
def test_another_archive_has_the_training_archives_classes(export, tmp_path, write, extension):
    folder = write_files(tmp_path / "data", {"README": b""})
    for split, names in [("train", range(11)), ("val", range(3)), ("test", [3])]:
        write(folder / f"{split}.{extension}", {f"{name}/a.jpg": image_bytes(0) for name in names})
    # In byte order, "10" is class 2.
    assert export(folder, "--split", "valid")["targets"].tolist() == [0, 1, 3]
    assert export(folder, "--split", "test")["targets"].tolist() == [4]


def test_images_win_over_an_archive_beside_them_but_a_lone_picture_does_not(export, tmp_path):
    write_tar(tmp_path / "shard.tar", samples(range(3)))
    assert len(export(write_files(tmp_path, {"1.jpg": image_bytes(1)}))["keys"]) == 3
    assert export(write_files(tmp_path, {"2.jpg": image_bytes(2)}))["keys"] == ["1.jpg", "2.jpg"]


def test_a_damaged_member_is_one_bad_example(headrace, refusal, tmp_path):
    path = write_zip(tmp_path / "train.zip", KAGGLE, zipfile.ZIP_STORED)
    data = bytearray(path.read_bytes())
    data[data.index(KAGGLE["train/dog.3.jpg"]) + 700] ^= 1
    path.write_bytes(data)
    assert "train.zip/train/dog.3.jpg: it is damaged: its CRC is wrong" in refusal(path)
    report = json.loads(headrace("inspect", path, "--json", status=1).stdout)
    assert report["bad"] == [{"key": "dog.3.jpg", "error": "it is damaged: its CRC is wrong"}]
    packed = headrace("pack", path, tmp_path / "out.hrp", "--on-error", "skip")
    assert "dog.3.jpg: it is damaged" in packed.stderr


def patched_zip(path, offset, value):
    """Changes the first entry of the directory."""
    data = bytearray(write_zip(path, KAGGLE).read_bytes())
    start = data.index(b"PK\1\2") + offset
    data[start : start + len(value)] = value
    path.write_bytes(data)


def cut(path, length):
    path.write_bytes(path.read_bytes()[:length])


def unfinished(path):
    cut(write_tar(path, {"0.cls": b"1", "0.jpg": b"x"}), 2048)
    os.truncate(path, 1 << 30)


FAULTS = {
    "the ZIP archive is cut off": lambda path: cut(write_zip(path, KAGGLE), -30),
    "compressed with bzip2, and": lambda path: write_zip(path, KAGGLE, zipfile.ZIP_BZIP2),
    "cat.0.jpg: it is encrypted": lambda path: patched_zip(path, 8, b"\1"),
    "cannot unpack to 2147483647": lambda path: patched_zip(path, 24, b"\xff\xff\xff\x7f"),
    "overlaps what follows it": lambda path: patched_zip(path, 20, b"\xff\xff"),
    "there are no images": lambda path: write_zip(path, {}),
    "such as train.zip, and no images": lambda path: write_zip(path, {"train.zip": b"PK"}),
    "and 100 parts": lambda path: write_zip(path, {"a/" * 100 + "1.jpg": b""}),
    "compressed with xz": lambda path: write_tar(path, KAGGLE, mode="w:xz"),
    "gunzip or unpack it": lambda path: write_tar(path, KAGGLE, mode="w:gz"),
    "cut off, within train/cat.0.jpg": lambda path: cut(write_tar(path, KAGGLE), 600),
    "no end marker": lambda path: cut(write_tar(path, {"0.jpg": b"x"}), 1024),
    "only zeros from byte 2048": unfinished,
    "1.jpg is a symbolic link": lambda path: write_tar(path, {"1.jpg": (tarfile.SYMTYPE, "0.jpg")}),
    "s/001: it has no '.cls'": lambda path: write_tar(path, samples([0]) | {"s/001.jpg": b""}),
    "s/001: it has no image": lambda path: write_tar(path, samples([0]) | {"s/001.cls": b"1"}),
    "s/000: the label is missing": lambda path: write_tar(path, samples([0]) | {"s/000.cls": b""}),
    "one class number": lambda path: write_tar(path, samples([0]) | {"s/000.cls": b"\1\0\0\0"}),
    "s/000: the file is empty": lambda path: write_tar(path, samples([0]) | {"s/000.jpg": b""}),
    "no image or .npy array": lambda path: write_tar(path, {"0.txt": b"a", "0.cls": b"1"}),
    "up to 64 fields": lambda path: write_tar(
        path, {f"cat.{n}.jpg": b"" for n in range(70)} | {"cat.cls": b"0"}
    ),
    "1.npy: it is int64 (2), but": lambda path: write_tar(
        path, {"0.npy": array_bytes(np.zeros(2)), "1.npy": array_bytes(np.arange(2))}
    ),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_an_unusable_archive_is_named_with_the_cause(refusal, tmp_path, cause):
    FAULTS[cause](tmp_path / "odd-one")
    message = refusal(tmp_path / "odd-one")
    assert "odd-one" in message
    assert cause in message


def test_each_end_of_a_split_zip_is_refused(refusal, tmp_path):
    whole = write_zip(io.BytesIO(), KAGGLE).getvalue()
    write_files(tmp_path, {"a.z01": b"PK\7\10" + whole[:999], "a.zip": whole[999:]})
    for name in ["a.z01", "a.zip"]:
        assert f"{name}: it is one part of a split ZIP" in refusal(tmp_path / name)


def test_shards_give_their_samples_in_order(export, refusal, tmp_path):
    write_tar(tmp_path / "train-09.tar", samples([5, 1, 3]))
    write_tar(tmp_path / "train-10.tar", samples([0, 2]))
    write_tar(tmp_path / "val-00.tar", samples([4]))
    exported = export(tmp_path)
    assert exported.keys() == {"keys", "features", "features.shapes", "targets"}
    assert exported["keys"] == ["s/005", "s/001", "s/003", "s/000", "s/002"]
    assert exported["targets"].tolist() == [2, 1, 0, 0, 2]
    for key, pixels in images_by_key(exported).items():
        expected = channels_first(Image.open(io.BytesIO(image_bytes(int(key[2:])))))
        np.testing.assert_array_equal(pixels, expected)
    assert_same(export(tmp_path / "train-{09..10}.tar"), exported)
    assert export(tmp_path, "--split", "valid")["keys"] == ["s/004"]
    assert export(tmp_path / "{val-00,train-10}.tar")["keys"] == ["s/004", "s/000", "s/002"]

    assert "train-11.tar: cannot open" in refusal(tmp_path / "train-{09..11}.tar")
    assert "up to 100,000 shards" in refusal(tmp_path / "{0..999}{0..999}.tar", status=2)
    (tmp_path / "train-11.tar").write_bytes(b"")
    assert "train-11.tar: it is empty" in refusal(tmp_path)
    (tmp_path / "train-11.tar").rename(tmp_path / "more.tar")
    assert "is named for a split" in refusal(tmp_path)


def test_a_samples_arrays_and_masks_are_sources(export, tmp_path):
    depths = [np.arange(6, dtype=">f4").reshape(2, 3).T, np.ones((1, 2), np.float32)]
    files = {}
    for n, depth in enumerate(depths):
        files[f"{n}.jpg"] = image_bytes(0)
        files[f"{n}.seg.png"] = image_bytes(1, "PNG")
        files[f"{n}.depth.npy"] = array_bytes(depth)
        files[f"{n}.cls"] = [b"dog", b"cat"][n]
    exported = export(write_tar(tmp_path / "shard", files))
    assert exported["features"].shape == (2, 3, 20, 31)
    assert exported["seg.png"].shape == (2, 3, 21, 30)
    assert exported["depth.npy"].tolist() == [0, 3, 1, 4, 2, 5, 1, 1]
    assert exported["depth.npy.shapes"].tolist() == [[3, 2], [1, 2]]
    assert exported["targets"].tolist() == [1, 0]


def test_tars_of_plain_images_are_one_folder_unless_their_names_repeat(export, tmp_path):
    names = list(KAGGLE)
    write_tar(tmp_path / "a0.tar", {name: KAGGLE[name] for name in names[:4]})
    write_tar(tmp_path / "a1.tar", {name: KAGGLE[name] for name in names[4:]})
    unpacked = write_files(tmp_path / "unpacked", KAGGLE)
    assert_same(export(tmp_path / "a{0..1}.tar"), export(unpacked))
    for shard in range(2):
        write_tar(tmp_path / f"b{shard}.tar", {"0.jpg": image_bytes(shard)})
    assert export(tmp_path / "b{0..1}.tar")["features.shapes"].tolist() == [
        [3, 20, 31],
        [3, 21, 30],
    ]


def test_hard_links_and_joined_archives_are_read(export, tmp_path):
    first = write_tar(tmp_path / "1", samples([0]))
    second = write_tar(
        tmp_path / "2", {"b.jpg": (tarfile.LNKTYPE, "s/000.jpg"), "b.cls": b"1"}, tarfile.GNU_FORMAT
    )
    first.write_bytes(first.read_bytes() + second.read_bytes())
    exported = export(first)
    assert exported["keys"] == ["s/000", "b"]
    np.testing.assert_array_equal(exported["features"][0], exported["features"][1])


def test_more_shards_than_descriptors_can_be_read(command, tmp_path):
    image = image_bytes(0)
    for shard in range(300):
        write_tar(tmp_path / f"{shard:03}.tar", {f"{shard}.jpg": image, f"{shard}.cls": b"1"})
    line = command("profile", tmp_path, "--json")
    limited = ["sh", "-c", 'ulimit -n 200 && exec "$@"', "sh", *line]
    report = json.loads(subprocess.check_output(limited, timeout=240))
    assert report["epochs"][0]["examples"] == 300


@pytest.mark.skipif(bool(os.environ.get("HEADRACE_SANITIZERS")), reason="slow under a sanitizer")
@pytest.mark.parametrize("write", [write_zip, write_tar])
def test_real_photographs_crop_alike_from_an_archive(export, real_data, tmp_path, write):
    photographs = sorted(real_data.glob("dogs-vs-cats/train/*"))[::8]
    files = {f"train/{path.name}": path.read_bytes() for path in photographs}
    flags = ("--pipeline", "random_fixed_size_crop(16,16)", "--shuffle")
    exported = export(write(tmp_path / "train", files), *flags)
    assert len(exported["keys"]) == 250
    assert_same(exported, export(write_files(tmp_path / "unpacked", files), *flags))
