#!/usr/bin/python3
"""Examples a second from Headrace and from each installed peer, on the same photographs."""

from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

from harness import command, page_cache
from harness.data import DataSets
from harness.peers import DALI, PEERS, Peer
from harness.programs import BATCH_SIZE, MIB, consume, pack
from harness.race import Contender, Sample, print_standings, race
from harness.report import note
from harness.workloads import PIPELINES

CACHE_BYTES = 1 << 30


@dataclass(frozen=True)
class Packing:
    seconds: float
    size_ratio: float


@dataclass(frozen=True)
class Loading:
    """What every loading workload runs on, and for how long."""

    folder: Path
    pack: Path
    packing: Packing
    batches_per_epoch: int
    warm_up_seconds: float
    seconds: float

    def contenders(self, workload: str, peers: list[Peer]) -> list[Contender]:
        pipeline = PIPELINES[workload]
        packed = f"packed in {self.packing.seconds:.1f} s, {self.packing.size_ratio:.3f} x the size"
        for_peers = (workload, self.folder, self.warm_up_seconds, self.seconds)
        return [
            Contender("Headrace, folder", lambda: Sample(self.rate(self.folder, pipeline))),
            Contender("Headrace, folder, cached", lambda: self.third_epoch(pipeline)),
            Contender("Headrace, pack", lambda: Sample(self.rate(self.pack, pipeline), packed)),
            *(peer.contender("loader", *for_peers) for peer in peers),
        ]

    def rate(self, data: Path, pipeline: str) -> float:
        run = consume(data, pipeline, warm_up_seconds=self.warm_up_seconds, seconds=self.seconds)
        return run.examples_per_second

    def third_epoch(self, pipeline: str) -> Sample:
        epoch = self.batches_per_epoch
        run = consume(
            self.folder, pipeline, cache_bytes=CACHE_BYTES, warm_up_batches=2 * epoch, batches=epoch
        )
        return Sample(run.examples_per_second, f"third epoch, {run.cache_bytes / MIB:.0f} MiB kept")


def prepare_loading(data: DataSets, flags: Namespace) -> Loading:
    folder = data.copies(flags.examples)
    page_cache.warm(folder)
    packed = folder.with_suffix(".hrp")
    note(f"making {packed}")
    seconds = pack(folder, packed)
    page_cache.warm(packed)
    packing = Packing(seconds, page_cache.size_of(packed) / page_cache.size_of(folder))
    batches = flags.examples // BATCH_SIZE
    return Loading(folder, packed, packing, batches, flags.warm_up_seconds, flags.seconds)


def installed_peers(keys: list[str]) -> list[Peer]:
    peers = []
    for key in keys:
        if PEERS[key].python.exists():
            peers.append(PEERS[key])
        else:
            print(f"{PEERS[key].name} is not installed: bench/peers/install {key}")
    return peers


def benchmark(data: DataSets, flags: Namespace) -> object:
    peers = installed_peers(flags.peers)
    loading = prepare_loading(data, flags)
    standings = {}
    for workload in flags.workloads:
        standings[workload] = race(loading.contenders(workload, peers), flags.repetitions)
        title = f"{workload}, {flags.examples:,} examples, median of {flags.repetitions}"
        print_standings(title, standings[workload], reference=DALI.name)
    return {"packing": loading.packing, "workloads": standings}


if __name__ == "__main__":
    parser = command.make_parser(__doc__)
    add = parser.add_argument
    add("--workloads", nargs="+", choices=PIPELINES, default=list(PIPELINES), help="which to run")
    add("--peers", nargs="*", choices=PEERS, default=list(PEERS), help="which to run, if any")
    add("--examples", type=command.example_count, default=25_000, help="files in the data set")
    add("--repetitions", type=command.at_least(1), default=3, help="turns for each contender")
    add("--warm-up-seconds", type=float, default=2, help="before each timed stretch")
    add("--seconds", type=float, default=5, help="the length of a timed stretch")
    command.run(benchmark, parser)
