"""Reading and writing on a real FUSE mount that is slow, fails at times, or refuses some calls."""

import contextlib
import errno
import fcntl
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import s3_server
from archives import assert_same, write_tar
from processes import wait_until

BENCH = Path(__file__).parents[2] / "bench"
sys.path.append(str(BENCH))
from harness.mount import CannotMount, slow_mount  # noqa: E402

CROPS = ("--pipeline", "random_fixed_size_crop(16,16) | random_flip", "--batch-size", 8)
EPOCHS = (*CROPS, "--shuffle", "--epochs", 2)
FORMS = ["folder", "pets.hrp", "shards"]
TRAIN = ("--model", "linear", "--batch-size", 8)


@pytest.fixture
def mount(command):
    """Mounts a folder until the test ends."""
    if not command(program="slow_mount")[0].exists():
        pytest.skip("slow_mount is built only where libfuse3 is installed")
    with contextlib.ExitStack() as mounts:

        def start(folder, **settings):
            try:
                return mounts.enter_context(slow_mount(folder, **settings))
            except CannotMount as error:
                pytest.skip(str(error))

        yield start


@pytest.fixture
def data(pets, headrace, tmp_path):
    """A folder with the pets in each of the forms."""
    folder = tmp_path / "data"
    (folder / "shards").mkdir(parents=True)
    (folder / "folder").mkdir()
    shards = [{}, {}, {}]
    for number, file in enumerate(sorted(pets.iterdir())):
        (folder / "folder" / file.name).write_bytes(file.read_bytes())
        shards[number % 3] |= {
            f"{number}.jpg": file.read_bytes(),
            f"{number}.cls": b"%d" % (number % 2),
        }
    for number, files in enumerate(shards):
        write_tar(folder / f"shards/train-{number}.tar", files)
    headrace("pack", pets, folder / "pets.hrp")
    return folder


@pytest.fixture
def fuel_file(pets, tmp_path):
    pytest.importorskip("h5py")
    path = tmp_path / "fuel/pets.hdf5"
    path.parent.mkdir()
    subprocess.run([sys.executable, "-B", BENCH / "make_fuel_hdf5.py", pets, path], check=True)
    return path


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_the_mount_counts_requests_and_caches_data_unless_it_is_told_not_to(mount, pets):
    slow = mount(pets)
    file = slow.path / "cat.0.jpg"
    assert file.read_bytes() == (pets / file.name).read_bytes()
    first = slow.counts()
    file.read_bytes()
    second = slow.change(uncached=True)
    assert (second.requests, second.bytes) == (first.requests + 1, first.bytes)
    file.read_bytes()
    assert slow.counts().bytes >= second.bytes + file.stat().st_size


def test_the_mount_takes_a_new_latency_while_it_is_mounted(mount, pets):
    slow = mount(pets)
    slow.change(latency_ms=50)
    start = time.monotonic()
    os.statvfs(slow.path)
    assert time.monotonic() - start >= 0.05


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("uncached", [False, True])
def test_a_slow_mount_gives_the_same_bytes_as_the_local_files(mount, data, export, form, uncached):
    slow = mount(data, latency_ms=1, uncached=uncached)
    assert_same(export(slow.path / form, *EPOCHS), export(data / form, *EPOCHS))


# The kernel itself opens a stale file a second time.
@pytest.mark.parametrize(
    "failures", [{"open_failures": 2}, {"read_failures": 1}], ids=["open", "read"]
)
@pytest.mark.parametrize("error", ["EIO", "ESTALE", "EAGAIN"])
def test_passing_failures_are_survived(mount, data, export, error, failures):
    code = getattr(errno, error)
    failing, probed = (mount(data, uncached=True, error=code, **failures) for _ in range(2))
    with (
        pytest.raises(OSError, match=os.strerror(code)),
        (probed.path / "pets.hrp").open("rb") as file,
    ):
        os.read(file.fileno(), 1)
    for form in FORMS:
        before = failing.counts().failures
        assert_same(export(failing.path / form, *EPOCHS), export(data / form, *EPOCHS))
        assert failing.counts().failures > before


@pytest.mark.parametrize("name", ["folder/dog.29.jpg", "pets.hrp", "shards/train-2.tar"])
def test_a_file_under_a_lease_is_waited_for(command, data, name, tmp_path):
    line = command("export", data / Path(name).parts[0], *CROPS, "--out", tmp_path / "out")
    with (data / name).open("r+b") as file:
        # The kernel asks for the lease back with this signal, which does nothing by default.
        fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        process = subprocess.Popen(line, stdout=subprocess.PIPE, text=True)
        wait_until(process, lambda: fcntl.fcntl(file, fcntl.F_GETLEASE) != fcntl.F_WRLCK)
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.3)
    assert "wrote 30 examples" in process.communicate(timeout=240)[0]


def test_reading_hdf5_takes_no_lock(mount, fuel_file, export):
    lockless = mount(fuel_file.parent, locks=False)
    path = lockless.path / fuel_file.name
    assert_same(export(path, *EPOCHS), export(fuel_file, *EPOCHS))
    assert lockless.counts().locks == 0
    with path.open("rb") as file, pytest.raises(OSError, match=os.strerror(errno.ENOLCK)):
        fcntl.flock(file, fcntl.LOCK_SH)
    assert lockless.counts().locks == 1


def test_libhdf5_survives_passing_failures_too(mount, fuel_file, export):
    failing = mount(fuel_file.parent, open_failures=2)
    assert_same(export(failing.path / fuel_file.name, *EPOCHS), export(fuel_file, *EPOCHS))
    # Headrace opens the file, and so does libhdf5.
    assert failing.counts().failures >= 4


def test_hdf5_at_a_url_is_refused_with_a_way_out(fuel_file, headrace, refusal, export, monkeypatch):
    if not s3_server.is_available():
        pytest.skip("the S3 server is installed with micromamba")
    with s3_server.S3Server(fuel_file.parent / "server") as server:
        for name, value in server.environment().items():
            monkeypatch.setenv(name, value)
        server.make_bucket("data")
        message = refusal(server.upload(fuel_file, "s3://data/pets.hdf5"), status=2)
        assert "s3://data/pets.hdf5: HDF5 is read only from a file system" in message
        pack = fuel_file.with_suffix(".hrp")
        headrace("pack", fuel_file, pack)
        address = server.upload(pack, "s3://data/pets.hrp")
        assert_same(export(address, *EPOCHS), export(fuel_file, *EPOCHS))


def test_hdf5_that_is_open_for_writing_is_refused_but_not_for_reading(fuel_file, export, refusal):
    h5py = pytest.importorskip("h5py")
    with h5py.File(fuel_file, "r+"):
        assert "it is open for writing; close it first" in refusal(fuel_file, *CROPS)
    with h5py.File(fuel_file, "r"):
        assert len(export(fuel_file, *CROPS)["keys"]) == 30


@pytest.mark.parametrize("job", ["train", "pack", "export"])
def test_a_folder_that_cannot_rename_is_refused_before_any_work(
    mount, digits, headrace, tmp_path, job
):
    bucket = mount(tmp_path, writable=True, renames=False, locks=False)
    flags = {
        "train": (*TRAIN, "--out", bucket.path),
        "pack": (bucket.path / "digits.hrp",),
        "export": ("--out", bucket.path),
    }
    result = headrace(job, digits, *flags[job], status=1)
    assert "does not rename files" in result.stderr
    assert "such as a local disk, and copy the result here" in result.stderr
    assert "epoch" not in result.stdout + result.stderr.replace(str(bucket.path), "")
    assert bucket.counts().bytes == 0
    assert names_in(tmp_path) == []


def test_a_run_saves_and_resumes_where_locks_are_refused(mount, digits, headrace, tmp_path):
    lockless = mount(tmp_path, writable=True, locks=False)
    train = ("train", digits, *TRAIN, "--resume", "--json", "--out")
    headrace(*train, lockless.path / "broken", "--epochs", 1)
    resumed = headrace(*train, lockless.path / "broken", "--epochs", 2)
    headrace(*train, tmp_path / "whole", "--epochs", 2)
    assert len(json.loads(resumed.stdout)["epochs"]) == 2
    assert lockless.counts().locks > 0
    assert names_in(tmp_path / "broken") == names_in(tmp_path / "whole")
    broken, whole = (tmp_path / run / "model.safetensors" for run in ["broken", "whole"])
    assert broken.read_bytes() == whole.read_bytes()


def test_packs_and_exports_are_replaced_where_locks_are_refused(mount, pets, headrace, tmp_path):
    lockless = mount(tmp_path, writable=True, locks=False)
    for folder in [tmp_path / "local", lockless.path / "mounted", lockless.path / "mounted"]:
        headrace("export", pets, *CROPS, "--out", folder)
        headrace("pack", pets, folder / "pets.hrp")
    assert names_in(tmp_path / "mounted") == names_in(tmp_path / "local")
    for file in (tmp_path / "local").iterdir():
        assert (tmp_path / "mounted" / file.name).read_bytes() == file.read_bytes()
