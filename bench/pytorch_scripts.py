#!/usr/bin/python3
"""Examples a second of ordinary PyTorch scripts, with PyTorch's loader and with Headrace's."""

import dataclasses
import os
from argparse import Namespace

from harness import command, page_cache
from harness.data import DataSets
from harness.peers import TORCH, installed
from harness.programs import BenchmarkError, python_package
from harness.race import Contender, Role, print_standings, race

# The functions of peers/torch_script.py.
SCRIPTS = ["image_folder", "hugging_face", "collate_fn", "uncompiled", "tensors"]


def benchmark(data: DataSets, flags: Namespace) -> object:
    if not installed([TORCH]):
        raise BenchmarkError("there is nothing to compare with")
    os.environ["PYTHONPATH"] = os.fspath(python_package())
    folder = data.class_folders(flags.examples)
    page_cache.warm(folder)

    def contenders(script: str) -> list[Contender]:
        theirs, ours = (
            TORCH.contender("script", library, script, folder, flags.epochs, form=script)
            for library in ["pytorch", "headrace"]
        )
        return [theirs, dataclasses.replace(ours, name="Headrace", role=Role.HEADRACE)]

    everyone = [each for script in flags.scripts for each in contenders(script)]
    standings = race(everyone, flags.repetitions)
    title = f"{flags.epochs} epochs of {flags.examples:,}, median of {flags.repetitions}"
    print_standings(title, standings, reference="")
    return standings


if __name__ == "__main__":
    parser = command.make_parser(__doc__)
    add = parser.add_argument
    add("--scripts", nargs="+", choices=SCRIPTS, default=SCRIPTS, help="which to run")
    add("--examples", type=command.example_count, default=3000, help="in an epoch")
    add("--epochs", type=command.at_least(1), default=3, help="which are all timed")
    add("--repetitions", type=command.at_least(1), default=5, help="turns for each contender")
    command.run(benchmark, parser)
