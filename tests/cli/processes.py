"""Waiting for a command that runs in the background."""

import contextlib
import time
from pathlib import Path


def wait_until(process, condition):
    while not condition():
        assert process.poll() is None
        time.sleep(0.002)


def wait_until_it_writes(process, folder):
    """Until it has a file open in the folder, which need not have a name yet."""

    def is_writing():
        with contextlib.suppress(FileNotFoundError):
            links = Path(f"/proc/{process.pid}/fd").iterdir()
            return any(link.readlink().parent == folder.resolve() for link in links)

    wait_until(process, is_writing)
