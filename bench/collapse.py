#!/usr/bin/python3
"""How long a consumer waits for each batch after its mount turns slow."""

import statistics
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

from harness import command, page_cache
from harness.data import DataSets
from harness.mount import Counts, slow_mount
from harness.programs import MIB, BenchmarkError, Run, Setting, consume, expect_same_bytes
from harness.report import milliseconds, note, percentile, print_table
from harness.workloads import CROP32

BUDGET = 64 * MIB
NAMES = {
    "synchronous": "Synchronous reader of decoded images",
    "folder": "JPEG folder",
    "pack": "Pack of the JPEGs",
    "hdf5-pack": "Pack of Fuel's HDF5",
    "hdf5": "Fuel's HDF5",
    "disk": "One seek at a time: shuffled pack",
    "disk-blocks": "One seek at a time: block-shuffled pack",
    "lookups": "One lookup at a time: JPEG folder",
}
DECODED_FILE = "decoded-images"


@dataclass(frozen=True)
class Result:
    run: Run
    # What the mount served after it turned slow.
    slow_requests: int
    slow_bytes: int
    slow_lookups: int


def path_of(reader: str, data: DataSets, flags: Namespace) -> Path:
    if reader == "synchronous":
        return data.copies(flags.decoded_examples)
    if reader.startswith("hdf5"):
        source = data.fuel_hdf5(flags.decoded_examples)
    else:
        source = data.copies(flags.examples)
    return source if reader in ("folder", "lookups", "hdf5") else data.pack_of(source)


def measure(reader: str, data: DataSets, flags: Namespace) -> Result:
    path = path_of(reader, data, flags)
    note(NAMES[reader])
    # The real disk must add nothing to the mount's latency.
    page_cache.keep_warm(path)

    def settings_in(folder: Path) -> dict[str, Setting]:
        return {
            "memory_budget": BUDGET,
            "batches": flags.fast_batches + flags.slow_batches,
            "block_shuffle": reader == "disk-blocks",
            "decoded_file": folder / DECODED_FILE if reader == "synchronous" else "",
            "checksums": True,
        }

    kind = {"writable": reader == "synchronous", "lists_attributes": reader != "lookups"}
    with slow_mount(data.folder, uncached=True, **kind) as mount:
        counts: list[Counts] = []

        def turn_slow(batches: int) -> None:
            if batches == flags.fast_batches:
                speed = {
                    "latency_ms": flags.latency_ms,
                    "bytes_per_second": 1e6 * flags.mb_a_second,
                }
                counts.append(mount.change(one_at_a_time=reader.startswith("disk"), **speed))

        pace = {"step_seconds": flags.step_ms / 1000, "seconds": flags.seconds}
        run = consume(mount.path / path.name, CROP32, turn_slow, **settings_in(mount.path), **pace)
        counts.append(mount.counts())
    if len(run.batches) <= flags.fast_batches:
        raise BenchmarkError(f"{NAMES[reader]}: --seconds ran out before the mount turned slow")

    local = consume(path, CROP32, **settings_in(data.folder) | {"batches": len(run.batches)})
    expect_same_bytes(NAMES[reader], run, local)
    before, after = counts
    requests, lookups = after.requests - before.requests, after.lookups - before.lookups
    return Result(run, requests, after.bytes - before.bytes, lookups)


def summarise(name: str, result: Result, fast_batches: int) -> dict[str, str]:
    run = result.run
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
        "Requests/s": f"{result.slow_requests / slow_seconds:,.0f}",
        # A kernel that is short of memory drops names, and then any folder's reader has many.
        "Lookups/s": f"{result.slow_lookups / slow_seconds:,.0f}",
        "MB/s": f"{result.slow_bytes / slow_seconds / 1e6:.1f}",
    }


def benchmark(data: DataSets, flags: Namespace) -> object:
    if flags.plot:
        # Only the plot needs matplotlib, and its absence should show before the long part.
        from harness.plot import plot_waits

    try:
        results = {NAMES[reader]: measure(reader, data, flags) for reader in flags.readers}
    finally:
        (data.folder / DECODED_FILE).unlink(missing_ok=True)

    link = f" and {flags.mb_a_second:g} MB/s" if flags.mb_a_second else ""
    title = (
        f"An uncached mount: {flags.latency_ms:g} ms a request{link} after batch "
        f"{flags.fast_batches}; the consumer takes {flags.step_ms:g} ms a batch"
    )
    rows = [summarise(name, result, flags.fast_batches) for name, result in results.items()]
    print_table(f"{title}. Waits in ms.", rows)
    if flags.plot:
        waits = {name: [batch.wait for batch in each.run.batches] for name, each in results.items()}
        plot_waits(flags.plot, title, waits, flags.fast_batches)
    return results


if __name__ == "__main__":
    parser = command.make_parser(__doc__)
    add = parser.add_argument
    add("--plot", type=Path, help="an SVG file to draw the waits in")
    add("--readers", nargs="+", choices=NAMES, default=list(NAMES), help="which to run")
    add("--examples", type=command.example_count, default=25_000, help="JPEG files")
    add("--decoded-examples", type=command.example_count, default=2_000, help="decoded images")
    add("--fast-batches", type=command.at_least(1), default=20, help="before the change")
    add("--slow-batches", type=command.at_least(1), default=300, help="after the change")
    add("--seconds", type=float, default=30, help="ends a reader that has fallen behind")
    add("--step-ms", type=float, default=75, help="the consumer's time for a batch")
    add("--latency-ms", type=float, default=10, help="of each request")
    add("--mb-a-second", type=float, default=100, help="for all reads together; 0 means no limit")
    command.run(benchmark, parser)
