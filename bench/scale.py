#!/usr/bin/python3
"""Whether memory and the time for an example stay level as the data and the workers grow."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness import command, page_cache
from harness.data import DataSets
from harness.large_tables import large_tables
from harness.many_cores import many_workers, shared_lock
from harness.programs import BATCH_SIZE, MIB, Batch, Run, consume
from harness.report import milliseconds, note, percentile, print_table
from harness.workloads import CROP32

PARTS = ["examples", "workers", "lock", "tables"]
BUDGET = 64 * MIB
ALLOWANCE = 64 * MIB
ALLOWANCE_PER_EXAMPLE = 100


@dataclass(frozen=True)
class Case:
    form: str
    examples: int
    stalls: bool
    run: Run

    @property
    def epochs(self) -> list[list[Batch]]:
        batches, length = self.run.batches, self.examples // BATCH_SIZE
        return [batches[start : start + length] for start in range(0, len(batches), length)]


def measure(data: Path, examples: int, stalls: bool, flags: Namespace) -> Run:
    batches_per_epoch = examples // BATCH_SIZE
    return consume(
        data,
        CROP32,
        memory_budget=BUDGET,
        batches=flags.epochs * batches_per_epoch,
        stall_every=batches_per_epoch if stalls else 0,
        stall_seconds=flags.stall_seconds,
        watch_memory=True,
    )


def memory_row(case: Case) -> dict[str, str]:
    peaks = [max(batch.anonymous_bytes for batch in epoch) for epoch in case.epochs]
    bound = BUDGET + ALLOWANCE + ALLOWANCE_PER_EXAMPLE * case.examples
    return {
        "Data": case.form,
        "Examples": f"{case.examples:,}",
        "Consumer": "stalled" if case.stalls else "fast",
        "Held against the budget": f"{case.run.peak_bytes / MIB:.1f}",
        "Anonymous, by epoch": ", ".join(f"{peak / MIB:.1f}" for peak in peaks),
        "Growth": f"{(peaks[-1] - peaks[0]) / MIB:+.1f}",
        "Bound": f"{bound / MIB:.1f}",
        "Within it": "yes" if max(peaks) < bound else "NO",
    }


def time_row(case: Case) -> dict[str, str]:
    others = [batch.wait for epoch in case.epochs for batch in epoch[1:]]
    return {
        "Data": case.form,
        "Examples": f"{case.examples:,}",
        "An example (us)": f"{1e6 / case.run.examples_per_second:.1f}",
        "Opening": milliseconds(case.run.open_seconds),
        "First batch, by epoch": ", ".join(milliseconds(epoch[0].wait) for epoch in case.epochs),
        "Others, p50": milliseconds(percentile(others, 50)),
        "Others, p99": milliseconds(percentile(others, 99)),
    }


def many_examples(data: DataSets, flags: Namespace) -> list[Case]:
    folders = {size: data.links(size, distinct=min(flags.examples)) for size in flags.examples}
    packs = {size: data.pack_of(folder) for size, folder in folders.items()}
    cases = []
    for form, paths in [("Folder", folders), ("Pack", packs)]:
        for examples, path in paths.items():
            page_cache.warm(path)
            for stalls in (False, True):
                note(f"{form}, {examples:,} examples{', stalled' if stalls else ''}")
                cases.append(Case(form, examples, stalls, measure(path, examples, stalls, flags)))

    print_table("Peak memory in MiB", [memory_row(case) for case in cases])
    fast = [case for case in cases if not case.stalls]
    print_table("Times for the fast consumer, in ms unless marked", list(map(time_row, fast)))
    return cases


def benchmark(data: DataSets, flags: Namespace) -> object:
    def folder() -> Path:
        return data.copies(min(flags.examples))

    parts: dict[str, Callable[[], object]] = {
        "examples": lambda: many_examples(data, flags),
        "workers": lambda: many_workers(
            folder(), flags.workers, flags.example_ms / 1000, flags.worker_batches
        ),
        "lock": lambda: shared_lock(data.pack_of(folder()), flags.lock_seconds),
        "tables": lambda: large_tables(data, flags.rows),
    }
    return {part: parts[part]() for part in flags.parts}


if __name__ == "__main__":
    parser = command.make_parser(__doc__)
    add = parser.add_argument
    add("--parts", nargs="+", choices=PARTS, default=PARTS, help="which to run")
    two_batches = command.at_least(2 * BATCH_SIZE)
    add("--examples", nargs="+", type=two_batches, default=[25_000, 250_000], help="the sizes")
    add("--epochs", type=command.at_least(2), default=3, help="for each case")
    add("--stall-seconds", type=float, default=2, help="long enough to fill the budget")
    add("--workers", type=command.at_least(1), default=128, help="that sleep for each example")
    add("--example-ms", type=float, default=100, help="how long they sleep")
    add("--worker-batches", type=command.at_least(1), default=100, help="that are timed with them")
    add("--lock-seconds", type=float, default=3, help="for which the lock is watched")
    add("--rows", type=command.at_least(1024), default=200_000, help="of the smaller table")
    command.run(benchmark, parser)
