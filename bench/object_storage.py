#!/usr/bin/python3
"""imagenet from a distant S3 server, beside local files, LitData and WebDataset."""

import os
import statistics
from argparse import Namespace
from dataclasses import dataclass, field
from pathlib import Path

from harness import command, page_cache
from harness.data import DataSets, made_once
from harness.peers import LITDATA, WEBDATASET, Peer, Tuning, installed
from harness.programs import (
    BATCH_SIZE,
    MIB,
    Run,
    Setting,
    consume,
    expect_same_bytes,
    index,
    output_of,
)
from harness.race import Sample, sample_from
from harness.report import cores, median_and_range, note, print_table
from harness.s3 import DistantStore, Usage, distant_store
from harness.workloads import PIPELINES

# The data, and whether it is shuffled by blocks.
ROWS = {
    "shards": ("Shards", True),
    "pack": ("Pack", True),
    "shards-full": ("Shards", False),
    "pack-full": ("Pack", False),
}
PEERS = {peer.key: peer for peer in (LITDATA, WEBDATASET)}


@dataclass
class Row:
    form: str
    block_shuffle: bool
    local_rates: list[float] = field(default_factory=list)
    rates: list[float] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    usages: list[Usage] = field(default_factory=list)

    @property
    def name(self) -> str:
        return f"{self.form}, {'block' if self.block_shuffle else 'full'} shuffle"


class Contest:
    def __init__(self, data: DataSets, store: DistantStore, flags: Namespace) -> None:
        self._data = data
        self._store = store
        self._flags = flags
        self._shards = data.shards(flags.examples)
        index(self._shards)
        self._epoch = flags.examples // BATCH_SIZE
        # What is read while the first batches are on their way is no part of the steady state.
        self._warm_up = self._epoch // 5

    def check(self, row: Row) -> None:
        note(f"checking {row.name}")
        path = self._path_of(row)
        settings = self._settings(row) | {"checksums": True, "batches": 1 + self._epoch // 3}
        local = consume(path, PIPELINES["imagenet"], **settings)
        distant = consume(self._store.address_of(path), PIPELINES["imagenet"], **settings)
        expect_same_bytes(row.name, distant, local)

    def take_turn(self, row: Row) -> None:
        path = self._path_of(row)
        page_cache.keep_warm(path)
        local = consume(path, PIPELINES["imagenet"], **self._settings(row))
        row.local_rates.append(local.rate_over(self._warm_up, self._epoch))

        self._store.keep_warm(path)
        start = self._store.usage()
        usages = []

        def watch(batches: int) -> None:
            nonlocal start
            if batches == self._warm_up:
                start = self._store.usage()
            elif batches <= self._epoch:
                usages.append(self._store.usage_since(start))

        address = self._store.address_of(path)
        run = consume(address, PIPELINES["imagenet"], watch, **self._settings(row))
        row.rates.append(run.rate_over(self._warm_up, self._epoch))
        row.runs.append(run)
        row.usages.append(usages[-1])
        note(f"{row.name}: {row.rates[-1]:,.0f} against {row.local_rates[-1]:,.0f}")

    def measure_peer(self, peer: Peer, readers: int) -> Sample:
        data: Path | str
        if peer == LITDATA:
            chunks = made_once(
                self._data.folder / f"litdata-{self._flags.examples}",
                lambda to: output_of(*peer.command("pack", self._shards, to)),
            )
            self._store.keep_warm(chunks)
            data = self._store.address_of(chunks)
        else:
            self._store.keep_warm(self._shards)
            data = self._data.folder / "shard-addresses.txt"
            shards = sorted(self._shards.glob("*.tar"))
            data.write_text("\n".join(self._store.signed_addresses(shards)))
        stretches = (self._flags.peer_seconds / 4, self._flags.peer_seconds)
        return sample_from(*peer.command("loader", "imagenet", data, *stretches, readers))

    def _path_of(self, row: Row) -> Path:
        return self._shards if row.form == "Shards" else self._data.pack_of(self._shards)

    def _settings(self, row: Row) -> dict[str, Setting]:
        limits: dict[str, Setting] = {"batches": self._epoch, "seconds": self._flags.seconds}
        return {"block_shuffle": row.block_shuffle, **limits}


def speed_row(row: Row, fastest_peer: float | None) -> dict[str, str]:
    rate = statistics.median(row.rates)
    return {
        "Headrace from": row.name,
        "Local files": median_and_range(row.local_rates),
        "S3": median_and_range(row.rates),
        "Of local": f"{rate / statistics.median(row.local_rates):.0%}",
        "To the faster peer": f"{rate / fastest_peer:.2f}" if fastest_peer else "",
        "Opening (s)": f"{statistics.median(run.open_seconds for run in row.runs):.2f}",
        "First batch (s)": f"{statistics.median(run.batches[0].arrival for run in row.runs):.2f}",
    }


def cost_row(row: Row) -> dict[str, str]:
    def median_of(name: str) -> float:
        return float(statistics.median(getattr(usage, name) for usage in row.usages))

    # A distant server would not share the loader's cores.
    share_left = 1 - (median_of("server_cpu_seconds") + median_of("proxy_cpu_seconds")) / cores()
    of_local = statistics.median(row.rates) / statistics.median(row.local_rates)
    return {
        "Headrace from": row.name,
        "Requests/s": f"{median_of('requests'):,.0f}",
        "MB/s": f"{median_of('bytes') / 1e6:,.0f}",
        "Server's cores": f"{median_of('server_cpu_seconds'):.2f}",
        "Proxy's cores": f"{median_of('proxy_cpu_seconds'):.2f}",
        "Of local, for the cores left": f"{of_local / share_left:.0%}",
        "Loader's peak MiB": f"{max(run.peak_bytes for run in row.runs) / MIB:,.0f}",
    }


def report(rows: list[Row], tunings: list[Tuning], flags: Namespace) -> None:
    peer_rates = [statistics.median(each.rates[each.readers]) for each in tunings]
    if rows:
        title = (
            f"imagenet, {flags.examples:,} examples, {flags.latency_ms:g} ms a request. "
            f"Examples a second, median of {flags.repetitions}"
        )
        print_table(title, [speed_row(row, max(peer_rates, default=None)) for row in rows])
        print_table(f"What S3 took meanwhile, of {cores()} cores", list(map(cost_row, rows)))
    if tunings:
        print_table("The peers, from the same server", [each.row() for each in tunings])


def benchmark(data: DataSets, flags: Namespace) -> object:
    rows = [Row(*ROWS[key]) for key in flags.rows]
    tunings = [Tuning(peer) for peer in installed(PEERS[key] for key in flags.peers)]
    with distant_store(data.folder / "s3", flags.latency_ms) as store:
        os.environ.update(store.environment())
        contest = Contest(data, store, flags)
        for row in rows:
            contest.check(row)
        for turn in range(flags.repetitions):
            for row in rows:
                contest.take_turn(row)
            for tuning in tunings if turn < flags.peer_repetitions else []:
                tuning.take_turn(flags.readers, contest.measure_peer)
    report(rows, tunings, flags)
    return {"headrace": rows, "peers": tunings}


if __name__ == "__main__":
    parser = command.make_parser(__doc__)
    add = parser.add_argument
    add("--rows", nargs="*", choices=ROWS, default=list(ROWS), help="which to run")
    add("--peers", nargs="*", choices=PEERS, default=list(PEERS), help="which to run, if any")
    add("--readers", nargs="+", type=int, default=[cores(), 2 * cores()], help="for peers to try")
    add("--examples", type=command.example_count, default=12_800, help="in the data set")
    add("--latency-ms", type=float, default=50, help="of each request")
    add("--repetitions", type=command.at_least(1), default=3, help="turns for each row")
    add("--peer-repetitions", type=command.at_least(1), default=3, help="of those, for the peers")
    add("--seconds", type=float, default=20, help="ends an epoch that takes longer")
    add("--peer-seconds", type=float, default=4, help="the length of a peer's timed stretch")
    command.run(benchmark, parser)
