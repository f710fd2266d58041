import resource
import shutil
import signal
import subprocess

import numpy as np
import pytest
from processes import wait_until_it_writes

CROPS = ("--pipeline", "random_fixed_size_crop(8, 9) | scale_and_shift(1/255, 0)")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_dense_sources_have_a_row_and_a_key_for_each_example(export, pets):
    files = export(pets, *CROPS, "--batch-size", 7)
    assert set(files) == {"features", "targets", "keys"}
    assert (files["features"].dtype, files["features"].shape) == (np.float32, (30, 3, 8, 9))
    assert sorted(files["keys"]) == sorted(path.name for path in pets.iterdir())
    assert files["targets"].dtype == np.int64
    assert files["targets"].tolist() == [key.startswith("dog") for key in files["keys"]]


def test_split_and_subset_choose_rows_which_keep_their_numbers(export, digits):
    files = export(digits, "--split", "test", "--subset", "17:")
    stored = np.fromfile(digits / "t10k-images-idx3-ubyte", np.uint8, offset=16)
    assert files["keys"] == ["17", "18", "19"]
    np.testing.assert_array_equal(files["features"], stored.reshape(20, 1, 4, 4)[17:])


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "uint64", "float64"])
def test_numpy_reads_each_type(export, digits, dtype):
    files = export(digits, "--pipeline", f"cast({dtype}, which_sources=targets)")
    assert files["targets"].dtype == dtype
    assert files["targets"].tolist() == [0, 1, 2] * 20


def test_a_ragged_source_has_shapes_only_while_its_sizes_differ(headrace, pets, tmp_path):
    headrace("export", pets, "--out", tmp_path, "--batch-size", 1)
    numbers = [int(key.split(".")[1]) for key in (tmp_path / "keys.txt").read_text().split()]
    shapes = np.load(tmp_path / "features.shapes.npy")
    assert shapes.tolist() == [[3, 40 + number, 90 - number] for number in numbers]
    assert np.load(tmp_path / "features.npy").shape == (shapes.prod(axis=1).sum(),)

    headrace("export", pets, "--out", tmp_path, "--subset", ":1")
    assert set(contents(tmp_path)) == {"features.npy", "targets.npy", "keys.txt"}
    assert np.load(tmp_path / "features.npy").shape == (1, *shapes[0])


def test_a_key_with_a_line_break_stays_on_one_line(export, pets, tmp_path):
    shutil.copy(pets / "cat.0.jpg", tmp_path / "two\nlines.jpg")
    assert export(tmp_path)["keys"] == ["two\\nlines.jpg"]


def test_shuffle_gives_each_epoch_and_seed_its_own_order(export, digits):
    rows = [str(row) for row in range(60)]
    assert export(digits, "--epochs", 2)["keys"] == rows * 2
    keys = export(digits, "--epochs", 2, "--shuffle")["keys"]
    orders = [rows, keys[:60], keys[60:], export(digits, "--shuffle", "--seed", 2)["keys"]]
    assert all(sorted(order) == sorted(rows) for order in orders)
    assert len(set(map(tuple, orders))) == 4


@pytest.mark.parametrize(("batch", "skipped"), [(0, 0), (3, 24), (4, 30), (9, 68)])
def test_start_batch_gives_the_tail_of_the_whole_run(export, pets, batch, skipped):
    flags = (*CROPS, "--shuffle", "--epochs", 3, "--batch-size", 8)
    whole = export(pets, *flags)
    tail = export(pets, *flags, "--start-batch", batch, "--workers", 3, "--memory-budget", "1M")
    for name, values in whole.items():
        np.testing.assert_array_equal(tail[name], values[skipped:])


def test_a_failed_run_leaves_the_earlier_files_as_they_were(headrace, pets, tmp_path):
    out = tmp_path / "out"
    headrace("export", pets, "--out", out, *CROPS)
    before = contents(out)

    damaged = shutil.copytree(pets, tmp_path / "damaged")
    (damaged / "dog.7.jpg").write_bytes((pets / "dog.7.jpg").read_bytes()[:-200])
    result = headrace("export", damaged, "--out", out, "--batch-size", 1, status=1)
    assert "damaged/dog.7.jpg" in result.stderr
    assert contents(out) == before

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))

    result = headrace("export", pets, "--out", out, status=1, preexec_fn=fill_the_disk)
    assert "features.npy: cannot write: File too large" in result.stderr
    assert contents(out) == before


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_leaves_no_partial_files(command, digits, tmp_path, stop):
    line = command("export", digits, "--out", tmp_path, "--epochs", 10**9, "--batch-size", 1)
    with subprocess.Popen(line) as process:
        try:
            wait_until_it_writes(process, tmp_path)
            process.send_signal(stop)
            assert process.wait(timeout=60) == -stop
        finally:
            process.kill()
    assert contents(tmp_path) == {}


def test_float16_and_bool_are_written_as_numpy_has_them(export, pets):
    floats = export(pets, *CROPS)["features"]
    for dtype in ["float16", "bool"]:
        cast = export(pets, "--pipeline", f"{CROPS[1]} | cast({dtype})")["features"]
        np.testing.assert_array_equal(cast, floats.astype(dtype), strict=True)


def test_bfloat16_is_refused_with_the_way_out(refusal, pets):
    message = refusal(pets, "--pipeline", "cast(bfloat16)", status=2)
    assert "'features' is bfloat16, which .npy files lack; add cast(float32)" in message
