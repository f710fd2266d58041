"""What the peers' scripts share: the workloads' constants, the command line and the clock.

usage: PYTHON KEY_loader.py WORKLOAD FOLDER WARM_UP_SECONDS SECONDS
       PYTHON KEY_trainer.py WORKLOAD FORM WARM_UP_SECONDS SECONDS
"""

import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

BATCH_SIZE = 128
WORKERS = len(os.sched_getaffinity(0))
MEAN = [0.485, 0.456, 0.406]
STD = [0.229, 0.224, 0.225]

# Takes a workload's name and the files. Loads batches without end, and yields the size of each.
Loader = Callable[[str, list[str]], Iterator[int]]


def examples_per_second(batches: Iterator[int], seconds: float) -> float:
    start = time.perf_counter()
    examples = next(batches)
    while time.perf_counter() - start < seconds:
        examples += next(batches)
    return examples / (time.perf_counter() - start)


def measure(loader: Loader, version: str) -> None:
    workload, folder = sys.argv[1:3]
    files = sorted(str(file) for file in Path(folder).glob("*.jpg"))
    measure_batches(loader(workload, files), version)


def measure_batches(batches: Iterator[int], version: str) -> None:
    warm_up_seconds, seconds = sys.argv[3:]
    # Tracing a graph or starting workers must not use up the warm-up.
    next(batches)
    examples_per_second(batches, float(warm_up_seconds))
    report(examples_per_second(batches, float(seconds)), version)


def report(rate: float, version: str) -> None:
    """Prints one line of JSON."""
    print(json.dumps({"examples_per_second": rate, "version": version}))
