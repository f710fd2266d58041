#!/usr/bin/python3
"""Examples a second from Headrace's trainer and from its peers, on data already in memory."""

import json
from argparse import Namespace
from dataclasses import replace

from harness import command
from harness.peers import PEERS
from harness.programs import built, output_of
from harness.race import Contender, Sample, print_standings, race

TORCH = PEERS["torch"]
TENSORFLOW = replace(PEERS["tf"], name="TensorFlow")
PEER_OF = {"mlp": TORCH, "small-mlp": TORCH, "sparse-ftrl": TENSORFLOW, "queue": TENSORFLOW}


def headrace(name: str, workload: str, threads: int, flags: Namespace) -> Contender:
    settings = (built("bench_trainer"), workload, threads, flags.warm_up_seconds, flags.seconds)
    line = [str(setting) for setting in settings]
    return Contender(name, lambda: Sample(**json.loads(output_of(*line))))


def contenders(workload: str, flags: Namespace) -> list[Contender]:
    ours = [
        headrace("Headrace", workload, 0, flags),
        headrace("Headrace, one thread", workload, 1, flags),
    ]
    peer = PEER_OF[workload]
    if not peer.python.exists():
        print(f"\n{peer.name} is not installed: bench/peers/install {peer.key}")
        return ours
    # Which of PyTorch's two libraries is the faster depends on the processor.
    forms = {peer.name: "default"}
    if peer == TORCH:
        forms[f"{peer.name}, oneDNN"] = "onednn"
    times = (flags.warm_up_seconds, flags.seconds)
    return ours + [
        replace(peer, name=name).contender("trainer", workload, form, *times)
        for name, form in forms.items()
    ]


def benchmark(flags: Namespace) -> object:
    standings = {}
    for workload in flags.workloads:
        standings[workload] = race(contenders(workload, flags), flags.repetitions)
        title = f"{workload}, median of {flags.repetitions}"
        print_standings(title, standings[workload], reference="")
        shared, alone, *_ = standings[workload]
        print(f"\nAll cores give {shared.median / alone.median:.2f} times one thread.")
    return standings


if __name__ == "__main__":
    parser = command.make_parser_without_data(__doc__)
    add = parser.add_argument
    add("--workloads", nargs="+", choices=PEER_OF, default=list(PEER_OF), help="which to run")
    add("--repetitions", type=command.at_least(1), default=3, help="turns for each contender")
    add("--warm-up-seconds", type=float, default=1, help="before each timed stretch")
    add("--seconds", type=float, default=3, help="the length of a timed stretch")
    command.run_without_data(benchmark, parser)
