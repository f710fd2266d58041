"""The command line that every benchmark has."""

import dataclasses
import json
import sys
from argparse import (
    ArgumentDefaultsHelpFormatter,
    ArgumentParser,
    ArgumentTypeError,
    Namespace,
)
from collections.abc import Callable
from pathlib import Path

from harness.data import DataSets
from harness.programs import BATCH_SIZE, ROOT, BenchmarkError
from harness.report import describe_machine

# Prints its tables, and returns every measurement as lists, dictionaries and data classes.
Benchmark = Callable[[DataSets, Namespace], object]


def at_least(least: int) -> Callable[[str], int]:
    def count(text: str) -> int:
        if int(text) < least:
            raise ArgumentTypeError(f"expected at least {least}, got {text}")
        return int(text)

    return count


example_count = at_least(BATCH_SIZE)


def make_parser_without_data(description: str) -> ArgumentParser:
    parser = ArgumentParser(description=description, formatter_class=ArgumentDefaultsHelpFormatter)
    parser.add_argument("--json", type=Path, help="a file for every measurement")
    return parser


def make_parser(description: str) -> ArgumentParser:
    parser = make_parser_without_data(description)
    add = parser.add_argument
    add("photographs", type=Path, help="a folder of JPEG files, which is only read")
    add("--scratch", type=Path, default=ROOT / "build/bench-data", help="keeps the data sets made")
    return parser


def add_fashion_mnist(parser: ArgumentParser) -> None:
    debian = Path("/usr/share/datasets/fashion-mnist")
    parser.add_argument("--fashion-mnist", type=Path, default=debian, help="its IDX files' folder")


def save(results: object, flags: Namespace) -> None:
    if flags.json:
        record = {"machine": describe_machine(), "arguments": sys.argv[1:], "results": results}
        flags.json.write_text(json.dumps(record, default=dataclasses.asdict) + "\n")


def run(benchmark: Benchmark, parser: ArgumentParser) -> None:
    def on_the_data(flags: Namespace) -> object:
        return benchmark(DataSets(flags.photographs, flags.scratch), flags)

    run_without_data(on_the_data, parser)


def run_without_data(benchmark: Callable[[Namespace], object], parser: ArgumentParser) -> None:
    flags = parser.parse_args()
    print(describe_machine(), flush=True)
    try:
        save(benchmark(flags), flags)
    except (BenchmarkError, OSError) as error:
        sys.exit(f"{parser.prog}: {error}")
