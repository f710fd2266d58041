#!/usr/bin/python3
"""How long a consumer waits for each batch after its simulated storage turns slow."""

import statistics
from argparse import Namespace
from dataclasses import dataclass, field
from pathlib import Path

from harness import command, page_cache
from harness.data import DataSets
from harness.programs import MIB, BenchmarkError, Run, consume
from harness.report import milliseconds, note, percentile, print_table
from harness.workloads import CROP32

BUDGET = 64 * MIB
BYTES_PER_SECOND = 100_000_000


@dataclass(frozen=True)
class Case:
    name: str
    data: Path
    settings: dict[str, float | Path] = field(default_factory=dict)


def make_cases(data: DataSets, flags: Namespace, decoded_file: Path) -> list[Case]:
    folder = data.copies(flags.examples)
    pack = data.pack_of(folder)
    to_decode = data.copies(flags.decoded_examples)
    hdf5 = data.fuel_hdf5(flags.decoded_examples)
    return [
        Case("Synchronous reader of decoded images", to_decode, {"decoded_file": decoded_file}),
        Case("JPEG folder", folder),
        Case("Pack of the JPEGs", pack),
        Case("Pack of Fuel's HDF5", data.pack_of(hdf5)),
        Case("Fuel's HDF5", hdf5),
        Case("One seek at a time: shuffled pack", pack, {"one_at_a_time": True}),
        Case(
            "One seek at a time: block-shuffled pack",
            pack,
            {"one_at_a_time": True, "block_shuffle": True},
        ),
    ]


def measure(case: Case, flags: Namespace) -> Run:
    note(case.name)
    # The real disk must add nothing to the simulated one.
    page_cache.warm(case.data)
    run = consume(
        case.data,
        CROP32,
        memory_budget=BUDGET,
        step_seconds=flags.step_ms / 1000,
        slow_after=flags.fast_batches,
        latency_seconds=flags.latency_ms / 1000,
        bytes_per_second=BYTES_PER_SECOND,
        batches=flags.fast_batches + flags.slow_batches,
        seconds=flags.seconds,
        **case.settings,
    )
    if len(run.batches) <= flags.fast_batches:
        raise BenchmarkError(f"{case.name}: --seconds ran out before the storage turned slow")
    return run


def summarise(name: str, run: Run, fast_batches: int) -> dict[str, str]:
    before = [batch.wait for batch in run.batches[:fast_batches]]
    after = [batch.wait for batch in run.batches[fast_batches:]]
    slow_seconds = run.batches[-1].arrival - run.batches[fast_batches - 1].arrival
    return {
        "Reader": name,
        "p50 before": milliseconds(percentile(before, 50)),
        "Batches after": str(len(after)),
        "p50": milliseconds(percentile(after, 50)),
        "p99": milliseconds(percentile(after, 99)),
        "max": milliseconds(max(after)),
        # Where a reader is stopped early, what it had read ahead makes most of the percentiles.
        "Mean of the last 5": milliseconds(statistics.mean(after[-5:])),
        "Requests/s": f"{run.slow_requests / slow_seconds:,.0f}",
        "MB/s": f"{run.slow_bytes / slow_seconds / 1e6:.1f}",
    }


def benchmark(data: DataSets, flags: Namespace) -> object:
    if flags.plot:
        # Only the plot needs matplotlib, and its absence should show before the long part.
        from harness.plot import plot_waits

    decoded_file = data.folder / "decoded-images"
    try:
        runs = {case.name: measure(case, flags) for case in make_cases(data, flags, decoded_file)}
    finally:
        decoded_file.unlink(missing_ok=True)

    title = (
        f"Simulated storage: {flags.latency_ms:g} ms a request and "
        f"{BYTES_PER_SECOND / 1e6:g} MB/s after batch {flags.fast_batches}; "
        f"the consumer takes {flags.step_ms:g} ms a batch"
    )
    rows = [summarise(name, run, flags.fast_batches) for name, run in runs.items()]
    print_table(f"{title}. Waits in ms.", rows)
    if flags.plot:
        waits = {name: [batch.wait for batch in run.batches] for name, run in runs.items()}
        plot_waits(flags.plot, title, waits, flags.fast_batches)
    return runs


if __name__ == "__main__":
    parser = command.make_parser(__doc__)
    add = parser.add_argument
    add("--plot", type=Path, help="an SVG file to draw the waits in")
    add("--examples", type=command.example_count, default=25_000, help="JPEG files")
    add("--decoded-examples", type=command.example_count, default=2_000, help="decoded images")
    add("--fast-batches", type=command.at_least(1), default=20, help="before the change")
    add("--slow-batches", type=command.at_least(1), default=300, help="after the change")
    add("--seconds", type=float, default=30, help="ends a reader that has fallen behind")
    add("--step-ms", type=float, default=75, help="the consumer's time for a batch")
    add("--latency-ms", type=float, default=10, help="of each open and each read")
    command.run(benchmark, parser)
