"""What the peers' scripts share: the workloads' constants, the command line and the clock.

usage: PYTHON KEY_loader.py WORKLOAD DATA WARM_UP_SECONDS SECONDS [READERS]
       PYTHON KEY_cache.py WORKLOAD DATA WARM_UP_SECONDS SECONDS
       PYTHON KEY_trainer.py WORKLOAD DATA WARM_UP_SECONDS SECONDS WAY
"""

import functools
import itertools
import json
import os
import sys
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

BATCH_SIZE = 128
WORKERS = len(os.sched_getaffinity(0))
MEAN = [0.485, 0.456, 0.406]
STD = [0.229, 0.224, 0.225]
SIDES = {"crop32": 32, "resize64": 64}
# DINO's views: the side, the share of the area, and the chances of a blur and of solarizing.
DINO_VIEWS = [(224, (0.4, 1), 1, 0), (224, (0.4, 1), 0.1, 0.2), *[(96, (0.05, 0.4), 0.5, 0)] * 8]

# Images and their labels, without end. An example's label is its number, which shows the order.
# Where an example has several views, the images are a list with a batch for each.
Batches = Generator[tuple[Any, Any], None, None]


def readers() -> int | None:
    """How many should read at once, where the storage is slow."""
    return int(sys.argv[5]) if len(sys.argv) > 5 else None


def sides_of(workload: str) -> list[int]:
    """One for each view."""
    several = {"simclr": [224, 224], "dino": [view[0] for view in DINO_VIEWS]}
    return several.get(workload, [SIDES.get(workload, 224)])


def jpegs_in(folder: Path) -> list[str]:
    return sorted(entry.path for entry in os.scandir(folder))


def shuffled_batches(examples: int) -> Iterator[Any]:
    """The examples' numbers, epoch after epoch."""
    random = np.random.default_rng()
    while True:
        order = random.permutation(examples)
        yield from order[: examples - examples % BATCH_SIZE].reshape(-1, BATCH_SIZE)


def mean_and_std(workload: str) -> tuple[Any, Any]:
    """For each channel, in the units of a byte."""
    mean, std = ([0.0] * 3, [1.0] * 3) if workload in SIDES else (MEAN, STD)
    return 255 * np.array(mean), 255 * np.array(std)


@functools.cache
def scale_and_shift(workload: str) -> tuple[Any, Any]:
    """For a whole image, because NumPy is slow to broadcast along an axis of three."""
    mean, std = mean_and_std(workload)
    pixels = sides_of(workload)[0] ** 2
    return np.tile(np.float32(1 / std), pixels), np.tile(np.float32(-mean / std), pixels)


def to_floats(workload: str, images: Any) -> Any:
    """Finishes a batch of bytes, with the channels last, in NumPy."""
    rows = images.reshape(len(images), -1)
    if workload in SIDES:
        return np.multiply(rows, np.float32(1 / 255), dtype=np.float32)
    scale, shift = scale_and_shift(workload)
    floats = np.empty(rows.shape, np.float32)
    # An image at a time, so that it is still in the cache when it is shifted.
    for row, out in zip(rows, floats, strict=True):
        np.add(np.multiply(row, scale, out=out), shift, out=out)
    return floats.reshape(images.shape)


def mix(images: Any, random: np.random.Generator) -> None:
    """Mixup or CutMix, in place, on a batch of floats with the channels last."""
    if random.random() < 0.5:
        kept, area = np.float32(random.beta(0.2, 0.2)), (slice(None), slice(None))
    else:
        half = int(112 * np.sqrt(1 - random.beta(1, 1)))
        y, x = random.integers(224, size=2)
        kept, area = None, (slice(max(y - half, 0), y + half), slice(max(x - half, 0), x + half))
    # An image at a time, so that it stays in the cache.
    parts = [image[area] for image in images]
    for ours, theirs in itertools.pairwise([*reversed(parts), parts[-1].copy()]):
        if kept is None:
            ours[...] = theirs
        else:
            ours -= theirs
            ours *= kept
            ours += theirs


def check(workload: str, images: Any, labels: Any, view: int = 0) -> None:
    """Stops a peer that does not deliver what the workload asks for."""
    mean, std = mean_and_std(workload)
    lowest, highest = min((0 - mean) / std), max((255 - mean) / std)
    is_in_range = lowest - 1e-4 <= images.min() and images.max() <= highest + 1e-4
    values = 3 * sides_of(workload)[view] ** 2
    rises = np.mean(np.diff(labels.ravel().astype(np.int64)) > 0)
    expectations = {
        "float32": images.dtype == np.float32,
        f"{BATCH_SIZE} x {values} values": (len(images), images[0].size) == (BATCH_SIZE, values),
        f"values from {lowest:.2f} to {highest:.2f}": is_in_range,
        "a quarter of that range in use": np.ptp(images) > (highest - lowest) / 4,
        "distinct examples": len(np.unique(labels)) == BATCH_SIZE,
        "a shuffled order": 0.3 < rises < 0.7,
    }
    if unmet := [expectation for expectation, is_met in expectations.items() if not is_met]:
        sys.exit(f"{sys.argv[0]}: {workload}: expected {' and '.join(unmet)}")


def measure(
    load: Callable[[str, Any], Batches],
    version: str,
    to_array: Callable[[Any], Any] = np.asarray,
    batches_at_once: int | None = None,
) -> None:
    """Readers that each make whole batches deliver in waves, so only whole waves are timed."""
    workload, data = sys.argv[1:3]
    with closing(load(workload, data if "://" in data else Path(data))) as batches:
        images, first_labels = next(batches)
        for view in range(len(sides_of(workload))):
            batch = images[view] if isinstance(images, list) else images
            check(workload, to_array(batch), to_array(first_labels), view)
        sizes = (len(labels) for _, labels in batches)
        waves = (sum(itertools.islice(sizes, batches_at_once or 1)) for _ in itertools.count())
        report(timed_rate(waves), version)


def examples_per_second(batches: Iterator[int], seconds: float) -> float:
    start = time.perf_counter()
    examples = next(batches)
    while time.perf_counter() - start < seconds:
        examples += next(batches)
    return examples / (time.perf_counter() - start)


def timed_rate(batches: Iterator[int]) -> float:
    """`batches` does the work, and yields the size of each."""
    warm_up_seconds, seconds = sys.argv[3:5]
    # Tracing a graph or starting workers must not use up the warm-up.
    next(batches)
    examples_per_second(batches, float(warm_up_seconds))
    return examples_per_second(batches, float(seconds))


def report(rate: float, version: str, *remarks: str) -> None:
    """Prints one line of JSON."""
    remark = "; ".join([f"version {version}", *remarks])
    print(json.dumps({"examples_per_second": rate, "remark": remark}))
