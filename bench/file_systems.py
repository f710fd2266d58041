#!/usr/bin/python3
"""crop32 from a network mount and from overlayfs, beside local files and tuned peers."""

import statistics
from argparse import Namespace
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from harness import command, page_cache
from harness.data import DataSets
from harness.mount import CannotMount, overlay, slow_mount
from harness.peers import DALI, TF, TORCH, Peer, Tuning, installed
from harness.programs import BATCH_SIZE, Run, consume, expect_same_bytes
from harness.race import Sample, sample_from
from harness.report import median_and_range, note, print_table
from harness.workloads import CROP32

PEERS = {peer.key: peer for peer in (DALI, TF, TORCH)}
# Pipelines, threads and processes.
READERS = {DALI: [8, 16, 32], TF: [8, 32, 128], TORCH: [4, 8, 16]}
LOCAL, MOUNT, OVERLAY = "local", "the mount", "overlayfs"
EPOCHS = 3


@dataclass
class FolderResults:
    # The peers' first epochs.
    tunings: list[Tuning]
    # Headrace's, by place.
    runs: dict[str, list[Run]]
    # The peers' later epochs, by name.
    later: dict[str, list[float]] = field(default_factory=dict)


def race_on_folder(folder: Path, flags: Namespace) -> FolderResults:
    batches = EPOCHS * (flags.examples // BATCH_SIZE)
    peers = installed(PEERS[key] for key in flags.peers)
    results = FolderResults([Tuning(peer) for peer in peers], {LOCAL: [], MOUNT: []})

    def measure_peer(peer: Peer, readers: int, path: Path) -> Sample:
        stretches = (flags.peer_seconds / 6, flags.peer_seconds)
        return sample_from(*peer.command("loader", "crop32", path, *stretches, readers))

    def measure_cold_peer(peer: Peer, readers: int) -> Sample:
        with slow_mount(folder, latency_ms=flags.latency_ms) as mount:
            return measure_peer(peer, readers, mount.path)

    note("checking the folder")
    page_cache.keep_warm(folder)
    local = consume(folder, CROP32, batches=batches, checksums=True)
    with slow_mount(folder, latency_ms=flags.latency_ms) as mount:
        run = consume(mount.path, CROP32, batches=batches, seconds=flags.longest, checksums=True)
    expect_same_bytes("the folder on the mount", run, local)

    for turn in range(flags.repetitions):
        tunings = results.tunings if turn < flags.peer_repetitions else []
        page_cache.keep_warm(folder)
        for tuning in tunings:
            tuning.take_turn(flags.readers or READERS[tuning.peer], measure_cold_peer)
        note(f"{turn + 1}/{flags.repetitions} Headrace on the folder")
        page_cache.keep_warm(folder)
        results.runs[LOCAL].append(consume(folder, CROP32, batches=batches))
        with slow_mount(folder, latency_ms=flags.latency_ms) as mount:
            run = consume(mount.path, CROP32, batches=batches, seconds=flags.longest)
            results.runs[MOUNT].append(run)
            # Headrace has left the files in the page cache, as a peer's first epoch would.
            for tuning in tunings:
                sample = measure_peer(tuning.peer, tuning.readers, mount.path)
                results.later.setdefault(tuning.peer.name, []).append(sample.examples_per_second)
    return results


def report_folder(results: FolderResults, flags: Namespace) -> None:
    epoch = flags.examples // BATCH_SIZE

    def rates_of(runs: list[Run]) -> tuple[list[float], list[float]]:
        first = [run.rate_over(0, epoch) for run in runs]
        return first, [run.rate_over(epoch, EPOCHS * epoch) for run in runs]

    local_first, local_later = (statistics.median(each) for each in rates_of(results.runs[LOCAL]))

    def row(name: str, first: list[float], later: list[float], remark: str) -> dict[str, str]:
        return {
            "Contender": name,
            "First epoch": median_and_range(first),
            "Of local": f"{statistics.median(first) / local_first:.0%}",
            "Later epochs": median_and_range(later),
            "Of local, later": f"{statistics.median(later) / local_later:.0%}",
            "Remark": remark,
        }

    rows = []
    for place, runs in results.runs.items():
        opening = statistics.median(run.open_seconds for run in runs)
        rows.append(row(f"Headrace, {place}", *rates_of(runs), f"opened in {opening:.2f} s"))
    for each in results.tunings:
        later = results.later[each.peer.name]
        rows.append(row(each.name, each.rates[each.readers], later, each.remark))
    title = f"crop32 from a folder of {flags.examples:,}, {flags.latency_ms:g} ms a request"
    print_table(f"{title}. Examples a second, median of {flags.repetitions}", rows)


def race_on_pack(pack: Path, flags: Namespace) -> dict[str, list[float]]:
    with ExitStack() as mounts:
        mount = mounts.enter_context(slow_mount(pack.parent))
        paths = {LOCAL: pack, MOUNT: mount.path / pack.name}
        try:
            paths[OVERLAY] = mounts.enter_context(overlay(pack.parent)) / pack.name
        except CannotMount as error:
            print(f"Left out: {error}")

        def measure(place: str, **settings: float) -> Run:
            mount.change(latency_ms=0)
            page_cache.keep_warm(paths[place])
            mount.change(latency_ms=flags.latency_ms)
            return consume(paths[place], CROP32, **settings)

        note("checking the pack")
        checked = {"batches": flags.examples // BATCH_SIZE, "checksums": True}
        local = measure(LOCAL, **checked)
        for place in paths.keys() - {LOCAL}:
            run = measure(place, seconds=flags.longest, **checked)
            expect_same_bytes(f"the pack on {place}", run, local)

        rates = defaultdict(list)
        for turn in range(flags.repetitions):
            for place in paths:
                note(f"{turn + 1}/{flags.repetitions} the pack, {place}")
                run = measure(place, warm_up_seconds=flags.seconds / 4, seconds=flags.seconds)
                rates[place].append(run.examples_per_second)
    return rates


def report_pack(rates: dict[str, list[float]], flags: Namespace) -> None:
    local = statistics.median(rates[LOCAL])
    rows = [
        {
            "The pack is on": place,
            "Examples/s": median_and_range(each),
            "Of local": f"{statistics.median(each) / local:.0%}",
        }
        for place, each in rates.items()
    ]
    print_table(f"crop32 from a pack in the page cache, median of {flags.repetitions}", rows)


def benchmark(data: DataSets, flags: Namespace) -> object:
    folder = data.copies(flags.examples)
    results: dict[str, object] = {}
    if "pack" in flags.forms:
        results["pack"] = rates = race_on_pack(data.pack_of(folder), flags)
        report_pack(rates, flags)
    if "folder" in flags.forms:
        results["folder"] = on_folder = race_on_folder(folder, flags)
        report_folder(on_folder, flags)
    return results


if __name__ == "__main__":
    parser = command.make_parser(__doc__)
    add = parser.add_argument
    forms = ["pack", "folder"]
    add("--forms", nargs="+", choices=forms, default=forms, help="which to run")
    add("--peers", nargs="*", choices=PEERS, default=list(PEERS), help="which to run, if any")
    add("--readers", nargs="+", type=int, help="for the peers to try, in place of their own")
    add("--examples", type=command.example_count, default=25_000, help="files in the data set")
    add("--latency-ms", type=float, default=2, help="of each request to the mount")
    add("--repetitions", type=command.at_least(1), default=3, help="turns for each case")
    add("--peer-repetitions", type=command.at_least(1), default=1, help="of those, for the peers")
    add("--seconds", type=float, default=2, help="the length of a timed stretch on the pack")
    add("--peer-seconds", type=float, default=3, help="the length of a peer's timed stretch")
    add("--longest", type=float, default=90, help="seconds that end a run of whole epochs")
    command.run(benchmark, parser)
