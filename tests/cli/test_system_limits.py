"""A full disk, data that goes away, few descriptors, and outputs that nobody reads."""

import os
import resource
import shutil
import signal
import subprocess

import numpy as np
import pytest
from archives import array_bytes, assert_same, image_bytes, write_tar, write_zip


def limit(kind, most):
    return lambda: resource.setrlimit(kind, (most, most))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def run(headrace, digits, tmp_path_factory):
    """The folder of a finished run of one epoch."""
    folder = tmp_path_factory.mktemp("run")
    headrace("train", digits, "--model", "linear", "--epochs", 1, "--out", folder)
    return folder


@pytest.fixture
def damaged(pets, tmp_path_factory):
    """Photographs of which one gets a warning."""
    folder = shutil.copytree(pets, tmp_path_factory.mktemp("damaged"), dirs_exist_ok=True)
    (folder / "cat.0.jpg").write_bytes(b"")
    return folder


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@pytest.mark.parametrize(
    "line",
    [
        "predict {run} {digits} --out",
        "profile {digits} --trace",
        "profile {digits} --html",
        "profile {digits} --csv",
    ],
)
def test_a_full_disk_is_named_and_leaves_the_earlier_file(
    headrace, digits, request, tmp_path, line
):
    run = request.getfixturevalue("run") if "{run}" in line else None
    words = line.format(run=run, digits=digits).split()
    (tmp_path / "out").write_text("earlier")
    full = limit(resource.RLIMIT_FSIZE, 100)
    error = headrace(*words, tmp_path / "out", status=1, preexec_fn=full).stderr
    assert f"{tmp_path}/out: cannot write: File too large" in error
    assert contents(tmp_path) == {"out": b"earlier"}
    error = headrace(*words, "/dev/full", status=1).stderr
    assert "/dev/full: cannot write: No space left on device" in error


def test_a_sheet_that_does_not_fit_leaves_the_earlier_one(headrace, digits, tmp_path):
    """OpenCV is loaded from a file in memory, so a limit on the size of files stops that first."""
    (tmp_path / "out").write_text("earlier")
    line = ("inspect", digits, "--sheet")
    full = limit(resource.RLIMIT_FSIZE, 100)
    assert "File too large" in headrace(*line, tmp_path / "out", status=1, preexec_fn=full).stderr
    assert contents(tmp_path) == {"out": b"earlier"}
    error = headrace(*line, "/dev/full", status=1).stderr
    assert "/dev/full: cannot write: No space left on device" in error


def test_a_run_that_fills_the_disk_can_still_be_resumed(headrace, digits, run):
    line = ["train", digits, "--model", "linear", "--epochs", 2, "--out", run, "--resume"]
    before = contents(run)
    # There is room for the model, but not for the checkpoint that is written after it.
    full = limit(resource.RLIMIT_FSIZE, len(before["model.safetensors"]) + 100)
    error = headrace(*line, status=1, preexec_fn=full).stderr
    assert "checkpoint.safetensors: cannot write: File too large" in error
    assert contents(run).keys() == before.keys()
    assert contents(run)["checkpoint.safetensors"] == before["checkpoint.safetensors"]
    headrace(*line)
    assert len((run / "metrics.csv").read_text().splitlines()) == 3


def test_a_table_whose_rows_cannot_be_set_aside_says_where(headrace, tmp_path):
    np.savetxt(tmp_path / "table.csv", np.arange(4000).reshape(-1, 4) / 7, delimiter=",")
    options = {"preexec_fn": limit(resource.RLIMIT_FSIZE, 100)}
    options["env"] = os.environ | {"TMPDIR": str(tmp_path)}
    result = headrace("inspect", tmp_path / "table.csv", "--memory-budget=8K", status=1, **options)
    assert f"table.csv: cannot keep its parsed rows in {tmp_path}: File too large" in result.stderr


@pytest.mark.parametrize("name", ["folder", "data.hrp", "data.zip", "data.tar", "data.npy"])
def test_data_that_goes_away_during_a_run_is_named(command, headrace, pets, tmp_path, name):
    data = tmp_path / name
    {
        "folder": lambda: shutil.copytree(pets, data),
        "data.hrp": lambda: headrace("pack", pets, data),
        "data.zip": lambda: write_zip(data, contents(pets)),
        "data.tar": lambda: write_tar(data, contents(pets)),
        "data.npy": lambda: data.write_bytes(array_bytes(np.ones((30, 999)))),
    }[name]()
    line = command("profile", data, "--epochs", 10**9, "--batch-size", 4, "--csv")
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            process.stdout.read(1000)
            if data.is_dir():
                (data / "dog.7.jpg").unlink()
            else:
                os.truncate(data, data.stat().st_size // 2)
            error = process.communicate(timeout=240)[1].decode()
        finally:
            process.kill()
    assert process.returncode == 1
    cause = "/dog.7.jpg: cannot open: No such file" if data.is_dir() else ": it has been written"
    assert f"{data}{cause}" in error


def test_more_shards_than_descriptors_give_the_same_examples(headrace, export, tmp_path):
    shards = tmp_path / "shards"
    shards.mkdir()
    for number in range(60):
        write_tar(shards / f"{number:02}.tar", {f"{number}.jpg": image_bytes(number % 9)})
    few = limit(resource.RLIMIT_NOFILE, 32)
    headrace("export", shards, "--out", tmp_path / "out", "--workers", 2, preexec_fn=few)
    exported = {path.stem: np.load(path) for path in (tmp_path / "out").glob("*.npy")}
    exported["keys"] = (tmp_path / "out/keys.txt").read_text().splitlines()
    assert_same(exported, export(shards))


def test_a_closed_pipe_ends_a_run_quietly_and_leaves_whole_files(
    headrace, digits, closed_pipe, tmp_path
):
    line = ["profile", digits, "--epochs", 10**9, "--csv", "--html", tmp_path / "report.html"]
    result = headrace(*line, stdout=closed_pipe, status=-signal.SIGPIPE)
    assert "headrace:" not in result.stderr
    assert list(contents(tmp_path)) == ["report.html"]


def test_a_closed_pipe_for_warnings_leaves_no_partial_files(
    headrace, damaged, closed_pipe, tmp_path
):
    line = ["export", damaged, "--out", tmp_path, "--on-error", "skip"]
    headrace(*line, stderr=closed_pipe, status=-signal.SIGPIPE)
    assert contents(tmp_path) == {}


def test_warnings_never_land_in_a_file_that_took_a_closed_descriptor(headrace, damaged, tmp_path):
    line = ["export", damaged, "--out", tmp_path, "--on-error", "skip"]
    headrace(*line, preexec_fn=lambda: os.close(2))
    assert not any(b"bad: cat.0.jpg" in file for file in contents(tmp_path).values())
    assert len((tmp_path / "keys.txt").read_text().splitlines()) == 29


def test_results_never_land_in_a_file_that_took_a_closed_descriptor(headrace, digits, tmp_path):
    line = ["profile", digits, "--html", tmp_path / "report.html"]
    result = headrace(*line, status=1, preexec_fn=lambda: os.close(1))
    assert "cannot write to standard output" in result.stderr
    assert (tmp_path / "report.html").read_text().lower().startswith("<!doctype")
