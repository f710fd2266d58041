#!/usr/bin/python3
"""Examples a second from a pack, for a loop in Python and for the same loop in C++."""

import itertools
import multiprocessing
import os
import sys
import time
from argparse import Namespace
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from harness import command, page_cache
from harness.data import DataSets
from harness.programs import BATCH_SIZE, consume, python_package
from harness.race import Contender, Sample, print_standings, race
from harness.workloads import PIPELINES


def consume_in_python(pack: Path, pipeline: str, warm_up_seconds: float, seconds: float) -> float:
    """What bench_consumer does, and it takes each batch's arrays."""
    sys.path.insert(0, os.fspath(python_package()))
    import headrace as hr

    scheme = hr.ShuffledScheme(BATCH_SIZE, drop_last=True)
    with hr.Loader(hr.DataStream(hr.open(pack), scheme) | pipeline) as loader:

        def rate_over(stretch: float) -> float:
            examples, start = 0, time.perf_counter()
            # The loader has been running ahead into its next epoch, and would keep that work.
            loader.set_epoch(loader.next_epoch + 1)
            for batch in itertools.chain.from_iterable(itertools.repeat(loader)):
                features, _targets = batch["features"], batch["targets"]
                examples += len(features)
                if (elapsed := time.perf_counter() - start) >= stretch:
                    break
            return examples / elapsed

        rate_over(warm_up_seconds)
        return rate_over(seconds)


def benchmark(data: DataSets, flags: Namespace) -> object:
    pack = data.pack_of(data.copies(flags.examples))
    page_cache.warm(pack)
    pipeline = PIPELINES[flags.workload]
    stretches = {"warm_up_seconds": flags.warm_up_seconds, "seconds": flags.seconds}

    def in_cpp() -> Sample:
        return Sample(consume(pack, pipeline, **stretches).examples_per_second)

    def in_python() -> Sample:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            return Sample(fresh.submit(consume_in_python, pack, pipeline, **stretches).result())

    standings = race([Contender("C++", in_cpp), Contender("Python", in_python)], flags.repetitions)
    title = f"{flags.workload}, a pack of {flags.examples:,}, median of {flags.repetitions}"
    print_standings(title, standings, reference="")
    share = standings[1].median / standings[0].median
    print(f"Python keeps {share:.0%} of the speed.")
    return {"standings": standings, "share": share}


if __name__ == "__main__":
    parser = command.make_parser(__doc__)
    add = parser.add_argument
    add("--workload", choices=PIPELINES, default="crop32", help="which to run")
    add("--examples", type=command.example_count, default=25_000, help="in the pack")
    add("--repetitions", type=command.at_least(1), default=15, help="turns for each contender")
    add("--warm-up-seconds", type=float, default=0.25, help="before each timed stretch")
    add("--seconds", type=float, default=1, help="the length of a timed stretch")
    command.run(benchmark, parser)
