"""Watches the memory of all the processes that this one has started, however deep."""

import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")

SHORTEST_INTERVAL = 0.05
# The kernel walks every page table for a look, so a large process is looked at less often.
SHARE_OF_A_CORE = 0.01


@dataclass(frozen=True, order=True)
class Memory:
    """Proportional set sizes, in which a page that several processes share counts once."""

    total_bytes: int = 0
    # Libraries, and data read through a mapping. Data read by read(2) is in neither figure.
    mapped_file_bytes: int = 0


def descendants(process: str) -> Iterator[str]:
    # A process or a thread can end at any moment.
    with suppress(FileNotFoundError, ProcessLookupError):
        for thread in Path("/proc", process, "task").iterdir():
            with suppress(FileNotFoundError, ProcessLookupError):
                for child in (thread / "children").read_text().split():
                    yield child
                    yield from descendants(child)


def memory_of_descendants() -> Memory:
    summaries = ""
    for process in descendants("self"):
        with suppress(FileNotFoundError, ProcessLookupError, PermissionError):
            summaries += Path("/proc", process, "smaps_rollup").read_text()

    def total(field: str) -> int:
        return 1024 * sum(map(int, re.findall(rf"^{field}: +(\d+) kB", summaries, re.MULTILINE)))

    return Memory(total("Pss"), total("Pss_File"))


def with_peak_memory(work: Callable[[], Result]) -> tuple[Result, Memory]:
    looks = [Memory()]
    done = threading.Event()

    def watch() -> None:
        cost = 0.0
        while not done.wait(max(SHORTEST_INTERVAL, cost / SHARE_OF_A_CORE)):
            start = time.thread_time()
            looks.append(memory_of_descendants())
            cost = time.thread_time() - start

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        result = work()
    finally:
        done.set()
        watcher.join()
    return result, max(looks)
