"""No command replaces earlier work, another run's files or its own input."""

import contextlib
import os
import resource
import shutil
import subprocess

import numpy as np
import pytest
from conftest import BIN
from processes import wait_until, wait_until_it_writes

LINEAR = ("--model", "linear", "--epochs", 1)
RUN_FILES = {"checkpoint.safetensors", "model.safetensors", "metrics.csv"}

# What a network's file system may lack: files without a name, and with NO_LOCKS set, locks too.
PLAIN_FILE_SYSTEM = r"""
#include <cerrno>
#include <cstdlib>
#include <linux/fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

extern "C" int open(const char* path, int flags, int mode) {
  if ((flags & O_TMPFILE) != O_TMPFILE) return syscall(SYS_openat, AT_FDCWD, path, flags, mode);
  errno = EOPNOTSUPP;
  return -1;
}

extern "C" int flock(int file, int operation) {
  if (!getenv("NO_LOCKS")) return syscall(SYS_flock, file, operation);
  errno = ENOLCK;
  return -1;
}
"""


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@contextlib.contextmanager
def started(line, **options):
    with subprocess.Popen(line, stdout=subprocess.DEVNULL, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def run(headrace, digits, tmp_path):
    headrace("train", digits, *LINEAR, "--out", tmp_path / "run")
    return tmp_path / "run"


@pytest.fixture(scope="module")
def plain_file_system(tmp_path_factory):
    if os.environ.get("HEADRACE_SANITIZERS"):
        pytest.skip("a sanitizer's library must be the first that is loaded")
    library = tmp_path_factory.mktemp("plain") / "plain.so"
    line = ["g++", "-shared", "-fPIC", "-xc++", "-", "-o", library]
    subprocess.run(line, input=PLAIN_FILE_SYSTEM, text=True, check=True)
    return os.environ | {"LD_PRELOAD": str(library)}


def test_a_finished_run_is_replaced_only_with_overwrite(headrace, digits, run, tmp_path):
    before = contents(run)
    other = ("train", digits, "--model", "mlp(4)", "--epochs", 2, "--out")
    assert "--overwrite to replace it" in headrace(*other, run, status=2).stderr
    headrace(*other, run, "--overwrite", "--resume", status=2)
    assert contents(run) == before
    headrace(*other, run, "--overwrite")
    headrace(*other, tmp_path / "fresh")
    assert contents(run).keys() == RUN_FILES
    assert contents(run)["model.safetensors"] == contents(tmp_path / "fresh")["model.safetensors"]


@pytest.mark.parametrize("flags", [(), ("--resume",)])
def test_a_model_without_its_checkpoint_is_kept(headrace, digits, run, flags):
    (run / "checkpoint.safetensors").unlink()
    before = contents(run)
    error = headrace("train", digits, *LINEAR, "--out", run, *flags, status=2).stderr
    assert "holds model.safetensors, and no checkpoint" in error
    assert contents(run) == before


def test_resume_writes_the_model_that_a_kill_came_before(headrace, digits, run):
    before = contents(run)
    (run / "model.safetensors").unlink()
    (run / "metrics.csv").unlink()
    headrace("train", digits, *LINEAR, "--out", run, "--resume")
    assert contents(run) == before


@pytest.mark.parametrize("room", [100, 100_000])
def test_a_full_disk_costs_nothing_of_the_run_to_overwrite(headrace, digits, run, room):
    """The larger room takes the new model, but not its checkpoint."""
    before = contents(run)
    line = ("train", digits, "--model", "mlp(800)", "--epochs", 1, "--out", run, "--overwrite")
    full = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))}
    name = "model" if room == 100 else "checkpoint"
    assert f"{name}.safetensors: cannot write" in headrace(*line, status=1, **full).stderr
    assert contents(run) == before


def test_a_run_under_way_keeps_its_folder_until_it_is_killed(headrace, command, digits, tmp_path):
    flags = (digits, "--model", "linear", "--out", tmp_path)
    with started(command("train", *flags, "--epochs", 10**9), stderr=subprocess.DEVNULL) as first:
        wait_until(first, (tmp_path / "checkpoint.safetensors").exists)
        for line in (["train", *flags, "--resume"], ["train", *flags, "--overwrite"]):
            assert "another run is writing" in headrace(*line, status=2).stderr
        assert "another run" in headrace("export", digits, "--out", tmp_path, status=2).stderr
    headrace("train", *flags, "--epochs", 1, "--resume")
    assert contents(tmp_path).keys() == RUN_FILES


def test_without_locks_the_second_run_to_save_stops(
    headrace, command, digits, tmp_path, plain_file_system
):
    environment = plain_file_system | {"NO_LOCKS": "1"}
    out = tmp_path / "run"
    # Its rows overfill the pipe, so it cannot end its epoch before they are read.
    (tmp_path / "long.csv").write_text("x,label\n" + "1,a\n2,b\n" * 2000)
    line = command(
        "train", tmp_path / "long.csv", *LINEAR, "--batch-size", 1, "--out", out, "--csv"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(line, env=environment, text=True, **pipes) as slow:
        slow.stdout.readline()
        headrace("train", digits, *LINEAR, "--out", out, env=environment)
        before = contents(out)
        assert "another run is writing" in slow.communicate(timeout=240)[1]
    assert slow.returncode == 2
    assert before.keys() == RUN_FILES
    assert contents(out) == before


def test_the_next_export_clears_what_a_kill_left_under_a_name(
    headrace, command, digits, tmp_path, plain_file_system
):
    line = command("export", digits, "--out", tmp_path, "--epochs", 10**9, "--batch-size", 1)
    with started(line, env=plain_file_system) as process:
        wait_until_it_writes(process, tmp_path)
    assert list(tmp_path.glob(".headrace-*.partial"))
    headrace("export", digits, "--out", tmp_path, env=plain_file_system)
    assert contents(tmp_path).keys() == {"features.npy", "targets.npy", "keys.txt"}


@pytest.mark.parametrize(
    "names", ["WORLD_SIZE RANK", "WORLD_SIZE LOCAL_RANK", "HOROVOD_SIZE HOROVOD_RANK"]
)
def test_a_launcher_that_cannot_be_joined_is_refused(headrace, digits, tmp_path, names):
    count, rank = names.split()
    line = ("train", digits, *LINEAR, "--out", tmp_path / "run", "--overwrite")
    # Slurm starts one torchrun on each machine.
    launched = os.environ | {count: "2", rank: "0", "SLURM_STEP_NUM_TASKS": "1"}
    error = headrace(*line, env=launched, status=1).stderr
    assert f"{count}=2" in error
    assert "mpirun -n 2" in error
    assert not (tmp_path / "run").exists()
    headrace(*line, env=os.environ | {count: "1", rank: "0"})
    headrace(*line, env=os.environ | {count: "2"})


@pytest.mark.parametrize(
    ("pipeline", "stale", "fresh"),
    [
        ("filter_sources([features])", ["targets.npy"], {"features.npy"}),
        (
            "rename([features, targets], [x, y])",
            ["features.npy", "keys.txt", "targets.npy"],
            {"x.npy", "y.npy"},
        ),
    ],
)
def test_an_export_never_stands_beside_an_earlier_ones_arrays(
    headrace, digits, tmp_path, pipeline, stale, fresh
):
    np.save(tmp_path / "mine.npy", np.arange(3))
    headrace("export", digits, "--out", tmp_path)
    before = contents(tmp_path)
    line = ("export", digits, "--pipeline", pipeline, "--out", tmp_path)
    assert f"holds {', '.join(stale)}, from an earlier export" in headrace(*line, status=2).stderr
    assert contents(tmp_path) == before
    for name in stale:
        (tmp_path / name).unlink()
    headrace(*line)
    assert contents(tmp_path).keys() == fresh | {"keys.txt", "mine.npy"}


@pytest.mark.parametrize("name", ["targets.npy", "features.shapes.npy", "keys.txt"])
def test_export_replaces_no_file_of_the_users_own(headrace, digits, tmp_path, name):
    with (tmp_path / name).open("wb") as file:
        np.save(file, np.arange(3))
    before = contents(tmp_path)
    error = headrace("export", digits, "--out", tmp_path, status=2).stderr
    assert f"holds {name}, which is no part of an export" in error
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    "line",
    [
        "predict run t.csv --out t.csv",
        "predict run t.csv --out link.csv",
        "predict run t.csv --out run/model.safetensors",
        "profile t.csv --csv ./t.csv",
        "profile t.csv --html r --trace ./r",
        "train t.csv --valid run/metrics.csv --html run/metrics.csv",
        "train run/metrics.csv --out run --overwrite",
        "train t.csv --out run --resume --csv run/metrics.csv",
        "inspect pets --sheet pets/cat.0.jpg",
        "pack t.hrp t.hrp --subset :5",
        "export arrays --subset :5 --out arrays",
        "export arrays/features.npy --subset :5 --out arrays",
    ],
)
def test_no_command_writes_over_its_input(headrace, inputs, line):
    def files():
        return {path: path.read_bytes() for path in inputs.rglob("*") if path.is_file()}

    before = files()
    assert " path" in headrace(*line.split(), cwd=inputs, status=2).stderr
    assert files() == before


@pytest.fixture(scope="module")
def inputs(pets, digits, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    (folder / "t.csv").write_text("x,label\n" + "1,a\n2,b\n" * 10)
    (folder / "link.csv").symlink_to("t.csv")
    shutil.copytree(pets, folder / "pets")
    for line in (
        ["train", "t.csv", "--out", "run"],
        ["pack", "t.csv", "t.hrp"],
        ["export", digits, "--out", "arrays"],
    ):
        subprocess.run([BIN / "headrace", *line], cwd=folder, check=True, capture_output=True)
    return folder


def test_a_report_in_a_folder_that_is_read_can_be_written_again(headrace, digits, run):
    for _ in range(2):
        headrace("predict", run, digits, "--out", run / "predictions.csv")
    assert len((run / "predictions.csv").read_text().splitlines()) == 61


def test_an_output_that_is_standard_output_is_added_to(headrace, digits, run, tmp_path):
    (tmp_path / "log").write_text("earlier\n")
    with (tmp_path / "log").open("a") as log:
        headrace("predict", run, digits, "--out", "/dev/stdout", stdout=log)
    assert (tmp_path / "log").read_text().startswith("earlier\nkey,prediction")
