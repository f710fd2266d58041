"""Real mounts of a folder: slow_mount's, and an overlay such as a container's root."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness.programs import BenchmarkError, Setting, as_arguments, built

# slow_mount's exit status when the system refuses the mount.
REFUSED = 3


class CannotMount(BenchmarkError):
    """This machine or this user may not mount."""


@dataclass(frozen=True)
class Counts:
    requests: int
    bytes: int
    # Those that were injected, and the locks that were refused.
    failures: int
    locks: int
    # The requests for a name or for its attributes.
    lookups: int


class SlowMount:
    """Has been mounted once it is constructed. mount/settings.h explains the settings."""

    def __init__(self, path: Path, process: subprocess.Popen[str]) -> None:
        self.path = path
        self._process = process
        self._read_counts()

    def change(self, **settings: Setting) -> Counts:
        print(*as_arguments(settings), file=self._process.stdin, flush=True)
        return self._read_counts()

    def counts(self) -> Counts:
        return self.change()

    def _read_counts(self) -> Counts:
        assert self._process.stdout
        if line := self._process.stdout.readline():
            return Counts(**json.loads(line))
        _, message = self._process.communicate()
        if self._process.returncode == REFUSED:
            raise CannotMount(f"cannot mount: {message.strip()}")
        raise BenchmarkError(f"slow_mount: {message.strip()}")


@contextmanager
def mount_point() -> Iterator[Path]:
    path = Path(tempfile.mkdtemp(prefix="headrace-mount-"))
    try:
        yield path
    finally:
        # Never its contents, which are the folder's own if it is still mounted.
        path.rmdir()


@contextmanager
def slow_mount(folder: Path, **settings: Setting) -> Iterator[SlowMount]:
    """The kernel has none of a new mount's names or data."""
    with mount_point() as path:
        command = [str(built("slow_mount")), str(folder), str(path), *as_arguments(settings)]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as process:
            yield SlowMount(path, process)


@contextmanager
def overlay(folder: Path) -> Iterator[Path]:
    """The folder is the lower layer, as an image's files are. It takes the right to mount."""
    with mount_point() as path, tempfile.TemporaryDirectory() as empty:
        # Without an upper layer, there must be two lower ones.
        command = ["mount", "-t", "overlay", "overlay", f"-olowerdir={folder}:{empty}", str(path)]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            raise CannotMount(f"cannot mount overlayfs: {result.stderr.strip()}")
        try:
            yield path
        finally:
            subprocess.run(["umount", path], check=True)
