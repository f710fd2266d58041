"""Puts files into the kernel's page cache or takes them out, and checks that it worked."""

import ctypes
import mmap
import os
from pathlib import Path

from harness.programs import BenchmarkError

LIBC = ctypes.CDLL(None, use_errno=True)
# The share of pages that may be in the wrong state, as the kernel moves a few by itself.
TOLERANCE = 0.01


def files_of(data: Path) -> list[Path]:
    """The files under a folder, or the file itself. Hard links to one file count once."""
    if not data.is_dir():
        return [data]
    files = []
    for entry in {entry.inode(): entry for entry in os.scandir(data)}.values():
        files += files_of(Path(entry)) if entry.is_dir() else [Path(entry)]
    return files


def size_of(data: Path) -> int:
    return sum(file.stat().st_size for file in files_of(data))


def page_states(file: Path) -> bytes:
    """A byte for each page, from mincore(2): 0 where the page is not cached."""
    private = mmap.ACCESS_COPY
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=private) as mapping:
        states = ctypes.create_string_buffer(-(-len(mapping) // mmap.PAGESIZE))
        start = ctypes.addressof(ctypes.c_char.from_buffer(mapping))
        if LIBC.mincore(ctypes.c_void_p(start), ctypes.c_size_t(len(mapping)), states) != 0:
            raise BenchmarkError(f"{file}: mincore: {os.strerror(ctypes.get_errno())}")
        return states.raw


def cached_share(data: Path) -> float:
    states = b"".join(page_states(file) for file in files_of(data))
    return 1 - states.count(0) / len(states)


def warm(data: Path) -> None:
    # Writing back newly made files would disturb the measurement.
    os.sync()
    buffer = bytearray(1 << 20)
    # Pages that were read only once are the first that a kernel takes back.
    for _ in range(3):
        for file in files_of(data):
            with file.open("rb", buffering=0) as stream:
                while stream.readinto(buffer):
                    pass
        if (share := cached_share(data)) >= 1 - TOLERANCE:
            return
    raise BenchmarkError(f"{data} does not fit in memory: only {share:.1%} stays cached")


def keep_warm(data: Path) -> None:
    """Some machines take back pages that have lain unused for a while."""
    if cached_share(data) < 1 - TOLERANCE:
        warm(data)


def evict(data: Path) -> None:
    # Only clean pages can be dropped.
    os.sync()
    for file in files_of(data):
        with file.open("rb", buffering=0) as stream:
            os.posix_fadvise(stream.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    if (share := cached_share(data)) > TOLERANCE:
        raise BenchmarkError(f"{data}: {share:.0%} is still cached after eviction; is it on tmpfs?")
