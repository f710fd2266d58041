"""crop32 and resize64 in NumPy, from decoded images that `headrace export` wrote."""

import itertools
import mmap
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from peer import WORKERS, Batches, measure, shuffled_batches, to_floats

# NumPy lets go of the interpreter's lock, and a task this long makes the hand-offs cheap.
BATCHES_A_TASK = 4


def mapped_whole(file: Path) -> Any:
    """No page is left to be faulted in on the clock."""
    layout = np.load(file, mmap_mode="r")
    with file.open("rb") as stream:
        memory = mmap.mmap(stream.fileno(), 0, mmap.MAP_SHARED | mmap.MAP_POPULATE, mmap.PROT_READ)
    return np.frombuffer(memory, np.uint8, offset=layout.offset).reshape(layout.shape)


def cropper(pixels: Any, shapes: Any) -> Callable[[Any], Any]:
    """Takes all the rows of a batch's windows in one gather."""
    starts = np.cumsum(shapes.prod(axis=1)) - shapes.prod(axis=1)
    rows = np.lib.stride_tricks.sliding_window_view(pixels.ravel(), 32 * 3)
    random = np.random.default_rng()

    def crop(numbers: Any) -> Any:
        sizes = shapes[numbers, :2]
        top, left = (random.random(sizes.shape) * (sizes - 31)).astype(np.int64).T
        steps = 3 * sizes[:, 1]
        corners = starts[numbers] + top * steps + 3 * left
        return rows[corners[:, None] + steps[:, None] * np.arange(32)]

    return crop


def load(workload: str, folder: Path) -> Batches:
    pixels = mapped_whole(folder / "features.npy")
    if pixels.ndim == 1:
        shapes = np.load(folder / "features.shapes.npy")
    else:
        shapes = np.tile(pixels.shape[1:], (len(pixels), 1))
    gather = cropper(pixels, shapes) if workload == "crop32" else pixels.__getitem__
    order = shuffled_batches(len(shapes))

    def make(batches: list[Any]) -> list[tuple[Any, Any]]:
        return [(to_floats(workload, gather(numbers)), numbers) for numbers in batches]

    with ThreadPoolExecutor(WORKERS) as pool:
        tasks = (
            pool.submit(make, list(itertools.islice(order, BATCHES_A_TASK)))
            for _ in itertools.count()
        )
        ahead = deque(itertools.islice(tasks, 2 * WORKERS))
        for task in tasks:
            ahead.append(task)
            yield from ahead.popleft().result()


if __name__ == "__main__":
    measure(load, np.__version__)
