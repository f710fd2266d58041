#!/usr/bin/python3
"""Every workload of the loader and the trainer, for Headrace and each installed peer in turn."""

from argparse import Namespace
from pathlib import Path

from harness import command, training
from harness.data import DataSets
from harness.loading import CACHED, FOLDER, PACK, Loading
from harness.peers import PEERS, installed
from harness.race import Contender, Standing, print_standings, race
from harness.report import describe_machine, print_table
from harness.summary import print_summary
from harness.workloads import PIPELINES

WORKLOADS = [*PIPELINES, "empty", *training.WORKLOADS]


def benchmark(data: DataSets, flags: Namespace) -> object:
    if flags.plot:
        # Only the plot needs matplotlib, and its absence should show before the long part.
        from harness.plot import plot_headline

    peers = installed(PEERS[key] for key in flags.peers)
    loading = Loading(data, peers, flags)
    results: dict[str, list[Standing]] = {}

    def run(workload: str, contenders: list[Contender], size: str = "") -> None:
        results[workload] = race(contenders, flags.repetitions)
        title = f"{workload}{size}, median of {flags.repetitions}"
        print_standings(title, results[workload], reference=FOLDER)
        # A later failure then loses nothing.
        command.save(results, flags)

    for workload in flags.workloads:
        if workload in PIPELINES:
            run(workload, loading.contenders(workload), f", {flags.examples:,} examples")
        elif workload == "empty":
            run(workload, loading.empty_contenders(), " examples through the engine")
        elif contenders := training.contenders(workload, data, peers, flags):
            run(workload, contenders)

    print_summary(results)
    rows = [{"Peer": peer.name, "Its work": peer.differences} for peer in peers if peer.workloads]
    if rows and results.keys() & PIPELINES:
        print_table("How the peers' loading differs from Headrace's", rows)
    if flags.plot:
        plot_headline(flags.plot, results, describe_machine())
    return results


if __name__ == "__main__":
    parser = command.make_parser(__doc__)
    add = parser.add_argument
    add("--plot", type=Path, help="an SVG or PNG file for the headline; redraw.py draws it again")
    add("--workloads", nargs="+", choices=WORKLOADS, default=WORKLOADS, help="which to run")
    forms = [FOLDER, PACK, CACHED]
    add("--forms", nargs="+", choices=forms, default=forms, help="of a plain workload's data")
    add("--peers", nargs="*", choices=PEERS, default=list(PEERS), help="which to run, if any")
    add("--examples", type=command.example_count, default=25_000, help="files in the data set")
    decoded = "those that a peer's cache holds at full size, at about 19 times a JPEG's bytes"
    add("--decoded-examples", type=command.example_count, default=2_500, help=decoded)
    command.add_fashion_mnist(parser)
    add("--adult", type=Path, help="for FTRL, a folder with UCI's adult.data and adult.test")
    add("--adult-copies", type=command.at_least(1), default=32, help="in file-ftrl's table")
    add("--repack", action="store_true", help="makes and times the packs again")
    add("--repetitions", type=command.at_least(1), default=3, help="turns for each contender")
    add("--warm-up-seconds", type=float, default=0.5, help="before each timed stretch")
    add("--seconds", type=float, default=2, help="the length of a timed stretch")
    command.run(benchmark, parser)
