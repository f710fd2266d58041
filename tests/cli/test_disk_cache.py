"""--disk-cache, over a real S3 server and a real mount, and on a disk that is full or read-only."""

import contextlib
import http.server
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import s3_server
from archives import assert_same
from PIL import Image
from processes import wait_until

sys.path.append(str(Path(__file__).parents[2] / "bench"))
from harness.mount import CannotMount, slow_mount

CROPS = ("--pipeline", "random_fixed_size_crop(16,16)", "--batch-size", 8, "--shuffle")
FORMS = ["noise", "noise.hrp"]


@pytest.fixture(scope="module")
def photographs(tmp_path_factory):
    """About 1.5 MB of them, so that their pack has several blocks."""
    folder = tmp_path_factory.mktemp("photographs")
    random = np.random.default_rng(0)
    for number in range(24):
        pixels = random.integers(0, 256, (160, 160, 3), np.uint8)
        name = f"{['cat', 'dog'][number % 2]}.{number}.jpg"
        Image.fromarray(pixels).save(folder / name, quality=100)
    return folder


@pytest.fixture
def data(photographs, headrace, tmp_path):
    folder = tmp_path / "data"
    shutil.copytree(photographs, folder / "noise")
    headrace("pack", photographs, folder / "noise.hrp")
    return folder


@pytest.fixture
def cache(tmp_path):
    return ("--disk-cache", "16M", "--disk-cache-folder", tmp_path / "cache")


@pytest.fixture
def mount(command, data):
    """`data`, on a mount whose every read reaches its server."""
    if not command(program="slow_mount")[0].exists():
        pytest.skip("slow_mount is built only where libfuse3 is installed")
    try:
        with slow_mount(data, latency_ms=1, uncached=True) as mounted:
            yield mounted
    except CannotMount as error:
        pytest.skip(str(error))


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    line = ["mount", "-t", "tmpfs", "-osize=1m", "tmpfs", disk]
    if subprocess.run(line, capture_output=True, check=False).returncode != 0:
        pytest.skip("this user may not mount")
    yield disk
    subprocess.run(["umount", disk], check=True)


def entries_in(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("disk-cache-*/?/*")}


def size_of(path):
    return sum(file.stat().st_size for file in ([path] if path.is_file() else path.iterdir()))


@pytest.mark.parametrize("form", FORMS)
def test_a_mount_is_read_once_by_all_epochs_and_runs(export, data, mount, cache, form):
    expected = export(data / form, *CROPS, "--epochs", 3)
    assert_same(export(mount.path / form, *CROPS, "--epochs", 3, *cache), expected)
    first_run = mount.counts().bytes
    assert size_of(data / form) <= first_run < 1.1 * size_of(data / form)
    assert_same(export(mount.path / form, *CROPS, "--epochs", 3, *cache), expected)
    assert mount.counts().bytes == first_run


def test_ranks_share_what_they_fetch(command, data, mount, cache):
    line = command("profile", mount.path / "noise.hrp", *CROPS[:4], "--epochs", 2, *cache)
    ranks = [
        subprocess.Popen([*line, "--shard", f"{rank}/3"], stdout=subprocess.DEVNULL)
        for rank in range(3)
    ]
    assert [rank.wait() for rank in ranks] == [0, 0, 0]
    assert mount.counts().bytes < 1.1 * size_of(data / "noise.hrp")


def test_a_run_that_was_killed_leaves_a_cache_that_serves(
    command, export, data, mount, cache, tmp_path
):
    mount.change(latency_ms=20, one_at_a_time=True)
    line = command("profile", mount.path / "noise", *CROPS[:4], "--epochs", 10**6, *cache)
    with subprocess.Popen(line, stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(process, lambda: len(entries_in(tmp_path / "cache")) >= 4)
        finally:
            process.send_signal(signal.SIGKILL)
    before = mount.change(latency_ms=0).bytes
    assert_same(export(mount.path / "noise", *CROPS, *cache), export(data / "noise", *CROPS))
    assert mount.counts().bytes - before < size_of(data / "noise")


@pytest.mark.skipif(not s3_server.is_available(), reason="MinIO cannot be installed")
def test_objects_are_kept_between_runs_until_they_are_replaced(
    export, headrace, data, cache, tmp_path, monkeypatch
):
    with s3_server.S3Server(tmp_path / "server") as server:
        for name, value in server.environment().items():
            monkeypatch.setenv(name, value)
        server.make_bucket("data")
        server.upload(data, "s3://data")

        def check_both_forms():
            for form in FORMS:
                got = export(f"s3://data/{form}", *CROPS, *cache)
                assert_same(got, export(data / form, *CROPS))
            return entries_in(tmp_path / "cache")

        kept = check_both_forms()
        assert len(kept) == 25
        assert check_both_forms() == kept

        shutil.copy(data / "noise/dog.1.jpg", data / "noise/cat.0.jpg")
        headrace("pack", data / "noise", data / "noise.hrp")
        server.upload(data, "s3://data")
        assert len(check_both_forms()) == 27


@contextlib.contextmanager
def server_of(answer):
    """Gives `answer(path)` for "table.csv", always with the same ETag."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            if not self.path.partition("?")[0].endswith("/table.csv"):
                self.send_error(403)
                return
            content = answer(self.path)
            first, last = map(int, re.findall(r"\d+", self.headers["Range"]))
            part = content[first : last + 1]
            self.send_response(206)
            self.send_header("ETag", '"1"')
            self.send_header("Content-Length", len(part))
            self.send_header(
                "Content-Range", f"bytes {first}-{first + len(part) - 1}/{len(content)}"
            )
            self.end_headers()
            self.wfile.write(part)

        error_message_format = "<Error><Code>AccessDenied</Code></Error>"

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def table_of(number):
    return b"x,label\n" + b"%d.5,yes\n0.5,no\n" % number * 4


def test_one_name_and_etag_on_two_endpoints_are_two_files(export, cache, tmp_path, monkeypatch):
    with server_of(lambda _: table_of(1)) as one, server_of(lambda _: table_of(2)) as two:
        for number, endpoint in [(1, one), (2, two)]:
            for name, value in s3_server.S3Server(tmp_path).environment(endpoint).items():
                monkeypatch.setenv(name, value)
            assert export("s3://data/table.csv", *cache)["numbers"][0] == number + 0.5


def test_one_etag_under_two_queries_is_two_files(export, cache, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with server_of(lambda path: table_of(int(path[-1]))) as server:
        for number in [1, 2]:
            assert export(f"{server}/table.csv?id={number}", *cache)["numbers"][0] == number + 0.5


def test_a_disk_smaller_than_the_cap_is_not_filled(export, data, small_disk):
    flags = (*CROPS, "--epochs", 2)
    cached = export(data / "noise", *flags, "--disk-cache", "1G", "--disk-cache-folder", small_disk)
    assert_same(cached, export(data / "noise", *flags))
    assert len(entries_in(small_disk)) > 4
    assert shutil.disk_usage(small_disk).free > 0


def test_a_run_goes_on_when_the_disk_has_no_more_files_to_give(export, data, small_disk):
    subprocess.run(["mount", "-oremount,nr_inodes=24", small_disk], check=True)
    flags = (*CROPS, "--epochs", 2)
    cached = export(data / "noise", *flags, "--disk-cache", "1G", "--disk-cache-folder", small_disk)
    assert_same(cached, export(data / "noise", *flags))
    assert os.statvfs(small_disk).f_ffree == 0


def test_a_full_or_read_only_disk_is_named_at_the_start(refusal, pets, small_disk):
    flags = ("--disk-cache", "1G", "--disk-cache-folder", small_disk)
    (small_disk / "other").write_bytes(bytes(1000 << 10))
    assert "its disk is full" in refusal(pets, *flags)
    subprocess.run(["mount", "-oremount,ro", small_disk], check=True)
    message = refusal(pets, *flags)
    assert "Read-only file system; give it another folder (--disk-cache-folder)" in message


def test_the_folder_is_the_users_own_by_default(headrace, pets, tmp_path):
    environment = os.environ | {"HOME": str(tmp_path), "XDG_CACHE_HOME": ""}
    headrace("inspect", pets, "--disk-cache", "16M", env=environment)
    assert len(entries_in(tmp_path / ".cache/headrace")) == 30


def test_the_flags_are_checked(refusal, pets, tmp_path):
    assert "--disk-cache" in refusal(pets, "--disk-cache-folder", tmp_path, status=2)
    assert "at least 1" in refusal(pets, "--disk-cache", "200", status=2)
