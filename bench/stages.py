#!/usr/bin/python3
"""Examples a second of a deep MLP on Fashion-MNIST in two CPU stages, beside one and none."""

from argparse import Namespace

from harness import command
from harness.programs import built
from harness.race import Contender, print_standings, race, sample_from
from harness.workloads import FASHION_PIXELS

SCHEDULES = ("gpipe", "1f1b", "zero-bubble")


def contender(name: str, flags: Namespace, threads: int, *stages: object) -> Contender:
    workload = (built("bench_trainer"), "deep-mlp", flags.fashion_mnist, FASHION_PIXELS)
    settings = (threads, flags.warm_up_seconds, flags.seconds)
    return Contender(name, lambda: sample_from(*workload, *settings, *stages))


def benchmark(flags: Namespace) -> object:
    contenders = [
        contender("No stages, one thread", flags, 1),
        contender("No stages, two threads", flags, 2),
        contender("One stage", flags, 1, 1, flags.microbatches, "1f1b"),
        *(
            contender(f"Two stages, {schedule}", flags, 2, 2, flags.microbatches, schedule)
            for schedule in SCHEDULES
        ),
    ]
    standings = race(contenders, flags.repetitions)
    print_standings(f"deep-mlp, median of {flags.repetitions}", standings, reference="")
    whole, _, one_stage, *staged = standings
    print()
    for each in staged:
        print(
            f"{each.name}: {each.median / one_stage.median:.2f} times one stage, "
            f"{each.median / whole.median:.2f} times one thread without stages."
        )
    return standings


if __name__ == "__main__":
    parser = command.make_parser_without_data(__doc__)
    add = parser.add_argument
    command.add_fashion_mnist(parser)
    add("--microbatches", type=command.at_least(1), default=8, help="in a batch of 1,024")
    add("--repetitions", type=command.at_least(1), default=5, help="turns for each contender")
    add("--warm-up-seconds", type=float, default=0.5, help="before each timed stretch")
    add("--seconds", type=float, default=2, help="the length of a timed stretch")
    command.run_without_data(benchmark, parser)
