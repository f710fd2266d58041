"""NumPy's files and CIFAR's batches."""

import json

import numpy as np
import pytest
from archives import array_bytes, assert_same, write_files, write_zip

IMAGES = np.random.default_rng(1).integers(0, 256, (6, 9, 8, 3), np.uint8)
LABELS = np.array([2, 0, 1, 1, 0, 2])


def assert_equal(actual, expected):
    assert actual.dtype == expected.dtype
    assert actual.shape == expected.shape
    np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_every_type_and_order_gives_numpys_values(export, tmp_path, save):
    values = np.random.default_rng(2).normal(0, 30, (4, 2, 9))
    arrays = {}
    for code in ["i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]:
        typed = (abs(values) if code[0] == "u" else values).astype(code)
        arrays[code] = typed
        arrays[f"{code} big"] = typed.astype(f">{code}")
        arrays[f"{code} fortran"] = np.asfortranarray(typed)
    arrays["halves"] = np.arange(1 << 16, dtype=np.uint16).view(np.float16).reshape(4, -1)
    arrays["bools"] = values > 0
    arrays["scalars"] = values[:, 0, 0]
    save(tmp_path / "all.npz", **arrays)
    exported = export(tmp_path / "all.npz")
    assert exported["keys"] == ["0", "1", "2", "3"]
    for name, array in arrays.items():
        code = array.dtype.str[1:]
        assert_equal(exported[name], array.astype({"f2": "f4", "b1": "u1"}.get(code, code)))


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_each_version_of_the_format_is_read_whatever_its_name(export, tmp_path, version):
    with open(tmp_path / "rows", "wb") as file:
        np.lib.format.write_array(file, np.eye(5), version)
    assert_equal(export(tmp_path / "rows")["features"], np.eye(5))


@pytest.mark.parametrize(
    ("stored", "delivered"),
    [
        (IMAGES, IMAGES.transpose(0, 3, 1, 2)),
        (np.asfortranarray(IMAGES), IMAGES.transpose(0, 3, 1, 2)),
        (IMAGES[..., [0, 1, 2, 0]].copy(), IMAGES[..., [0, 1, 2, 0]].transpose(0, 3, 1, 2)),
        (IMAGES[..., :1], IMAGES[:, None, :, :, 0]),
        (IMAGES[..., 0], IMAGES[:, None, :, :, 0]),
        (IMAGES.transpose(0, 3, 1, 2).copy(), IMAGES.transpose(0, 3, 1, 2)),
    ],
)
def test_images_get_their_channels_first_by_every_path(
    headrace, export, tmp_path, stored, delivered
):
    np.save(tmp_path / "x.npy", stored)
    twice = export(tmp_path / "x.npy", "--cache", "1M", "--epochs", 2)
    assert_equal(twice["features"], np.concatenate([delivered, delivered]))
    headrace("pack", tmp_path / "x.npy", tmp_path / "x.hrp")
    for path in ["x.npy", "x.hrp"]:
        cropped = export(tmp_path / path, "--pipeline", "center_crop(5,4)")
        assert_equal(cropped["features"], delivered[:, :, 2:7, 2:6])


@pytest.mark.parametrize(
    ("features", "targets"),
    [("x", "y"), ("images", "labels"), ("arr_0", "arr_1"), ("embeddings", "label")],
)
def test_the_usual_names_give_features_and_classes(export, tmp_path, features, targets):
    np.savez(tmp_path / "a.npz", **{features: np.eye(6), targets: LABELS[:, None].astype("u1")})
    exported = export(tmp_path / "a.npz")
    assert_equal(exported["features"], np.eye(6))
    assert_equal(exported["targets"], LABELS)


def test_splits_are_found_in_an_npz_a_folder_and_beside_a_file(headrace, export, refusal, tmp_path):
    arrays = {
        "X_train": IMAGES[:4],
        "y_train": LABELS[:4],
        "testX": IMAGES[4:],
        "testY": LABELS[4:],
    }
    np.savez(tmp_path / "all.npz", **arrays, names=np.array(["a", "b", "c"]))
    folder = write_files(tmp_path / "npy", {f"{n}.npy": array_bytes(a) for n, a in arrays.items()})
    test = export(tmp_path / "all.npz", "--split", "test")
    assert_equal(test["features"], IMAGES[4:].transpose(0, 3, 1, 2))
    assert_equal(test["targets"], LABELS[4:])
    assert_same(export(folder, "--split", "test"), test)
    assert_same(export(folder / "testX.npy"), test)
    assert_equal(export(folder)["targets"], LABELS[:4])
    assert "only test and train" in refusal(folder, "--split", "valid", status=2)
    flags = ("--valid-split", "test", "--epochs", 1, "--json")
    report = json.loads(headrace("train", tmp_path / "all.npz", *flags).stdout)
    assert "valid_accuracy" in report["epochs"][0]


def test_targets_that_are_no_class_numbers_keep_their_values(export, tmp_path):
    for targets in [LABELS - 1, LABELS / 2, np.eye(6, dtype=np.int32)]:
        np.savez(tmp_path / "a.npz", x=IMAGES, y=targets)
        assert_equal(export(tmp_path / "a.npz")["targets"], targets)


def with_shape(shape):
    """A header that lies, at its old length."""
    return array_bytes(np.zeros((2, 2))).replace(b"(2, 2), }".ljust(len(shape) + 1), shape + b"}")


NPY_FAULTS = {
    "cut off: there is less data than the (6, 9, 8, 3)": array_bytes(IMAGES)[:-1],
    "cut off within its header": array_bytes(IMAGES)[:50],
    "there is more data": array_bytes(IMAGES) * 2,
    "less data than the (4611686018427387904, 4)": with_shape(b"(4611686018427387904, 4)"),
    "header is damaged": with_shape(b"(-2, -2)"),
    "pickled Python objects": array_bytes(np.array([[1], None], object)),
    "strings": array_bytes(np.array(["cat"])),
    "structured records": array_bytes(np.zeros(2, [("a", "i4")])),
    "the type '<c16'": array_bytes(np.zeros(2, complex)),
    "it is one number": array_bytes(np.float32(1)),
    "it is empty, with the shape (0, 3)": array_bytes(np.zeros((0, 3))),
    "version 4": array_bytes(IMAGES).replace(b"NUMPY\1", b"NUMPY\4"),
}


@pytest.mark.parametrize("cause", NPY_FAULTS)
def test_an_unusable_array_is_named_with_the_cause(refusal, tmp_path, cause):
    message = refusal(write_files(tmp_path, {"odd.npy": NPY_FAULTS[cause]}) / "odd.npy")
    assert "odd.npy: " in message
    assert cause in message


def test_arrays_that_do_not_belong_together_are_refused(refusal, tmp_path):
    np.savez(tmp_path / "a.npz", x=IMAGES, y=LABELS[1:])
    assert "a.npz/y.npy: it has 5 rows, but " in refusal(tmp_path / "a.npz")
    each = {"cat/1.npy": array_bytes(IMAGES[0]), "dog/2.npy": array_bytes(IMAGES[1])}
    assert "a row for each example" in refusal(write_zip(tmp_path / "b.zip", each))


def cifar_rows(labels, seed):
    pixels = np.random.default_rng(seed).integers(0, 256, (len(labels), 3072), np.uint8)
    return np.column_stack([np.array(labels, np.uint8), pixels])


@pytest.fixture
def cifar10(tmp_path):
    files = {f"data_batch_{n}.bin": cifar_rows([n, 9 - n], n).tobytes() for n in range(1, 6)}
    files["test_batch.bin"] = cifar_rows([7, 0, 9], 0).tobytes()
    files["batches.meta.txt"] = "".join(f"kind {9 - n}\n" for n in range(10)).encode() + b"\n"
    return write_files(tmp_path / "cifar-10-batches-bin", files)


def test_cifar10_has_its_batches_in_turn(headrace, export, cifar10, tmp_path):
    rows = np.concatenate([cifar_rows([n, 9 - n], n) for n in range(1, 6)])
    train = export(cifar10.parent)
    assert_equal(train["features"], rows[:, 1:].reshape(-1, 3, 32, 32))
    assert_equal(train["targets"], rows[:, 0].astype(np.int64))
    headrace("pack", cifar10, tmp_path / "cifar.hrp")
    assert_same(export(tmp_path / "cifar.hrp"), train)
    test = export(cifar10, "--split", "test")
    assert test["targets"].tolist() == [7, 0, 9]
    assert_same(export((cifar10 / "test_batch.bin").rename(tmp_path / "renamed")), test)


def test_cifar100_gives_its_fine_labels(export, tmp_path):
    rows = cifar_rows([[19, 99], [3, 40]], 0)
    exported = export(write_files(tmp_path, {"train.bin": rows.tobytes()}))
    assert_equal(exported["features"], rows[:, 2:].reshape(-1, 3, 32, 32))
    assert exported["targets"].tolist() == [99, 40]


def test_a_bad_cifar_batch_is_named(refusal, cifar10, tmp_path):
    batch = cifar10 / "data_batch_2.bin"
    batch.write_bytes(cifar_rows([1, 10], 0).tobytes())
    assert f"row 1 of {batch}: the label 10 is not among the 10" in refusal(cifar10)
    batch.write_bytes(batch.read_bytes()[:-1])
    assert f"{batch}: it is cut off" in refusal(cifar10)
    batch.unlink()
    assert f"{batch}: cannot open" in refusal(cifar10)
    pickles = write_files(tmp_path / "py", {"batches.meta": b"\x80", "data_batch_1": b"\x80"})
    assert "download the binary version" in refusal(pickles)
