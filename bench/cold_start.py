#!/usr/bin/python3
"""A first epoch from the real disk, beside one from the page cache."""

import statistics
from argparse import Namespace
from collections import defaultdict

from harness import command, page_cache
from harness.data import DataSets
from harness.programs import BATCH_SIZE, Run, consume
from harness.report import median_and_range, note, print_table
from harness.workloads import CROP32


def summarise(name: str, runs: list[Run]) -> dict[str, str]:
    first_batch_ms = [1000 * (run.open_seconds + run.batches[0].arrival) for run in runs]
    return {
        "Data": name,
        "First batch, opening included (ms)": median_and_range(first_batch_ms),
        "Examples/s": median_and_range([run.examples_per_second for run in runs]),
        "Read from the disk (MB)": f"{statistics.median(run.disk_bytes for run in runs) / 1e6:.0f}",
    }


def benchmark(data: DataSets, flags: Namespace) -> object:
    folder = data.copies(flags.examples)
    paths = {"Folder": folder, "Pack": data.pack_of(folder)}
    states = {"cold": page_cache.evict, "warm": page_cache.warm}
    runs = defaultdict(list)
    for repetition in range(1, flags.repetitions + 1):
        for form, path in paths.items():
            for state, prepare in states.items():
                note(f"{repetition}/{flags.repetitions} {form}, {state}")
                prepare(path)
                run = consume(path, CROP32, batches=flags.examples // BATCH_SIZE)
                runs[f"{form}, {state}"].append(run)

    title = f"crop32, first epoch of {flags.examples:,} examples, median of {flags.repetitions}"
    print_table(title, [summarise(name, runs[name]) for name in runs])
    return runs


if __name__ == "__main__":
    parser = command.make_parser(__doc__)
    add = parser.add_argument
    add("--examples", type=command.example_count, default=25_000, help="files in the data set")
    add("--repetitions", type=command.at_least(1), default=3, help="turns for each case")
    command.run(benchmark, parser)
