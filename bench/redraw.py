#!/usr/bin/python3
"""Draws the headline plot again, from what `compare.py --json` wrote."""

import json
import sys
from argparse import ArgumentParser
from pathlib import Path

from harness.plot import plot_headline
from harness.programs import BenchmarkError
from harness.race import Standing


def redraw(measurements: Path, plot: Path) -> None:
    try:
        record = json.loads(measurements.read_text())
        machine = record["machine"]
        results = {
            workload: [Standing.from_json(standing) for standing in standings]
            for workload, standings in record["results"].items()
        }
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise BenchmarkError(f"{measurements}: not what compare.py writes: {error!r}") from error
    plot_headline(plot, results, machine)


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("measurements", type=Path, help="the JSON file")
    parser.add_argument("plot", type=Path, help="an SVG or PNG file")
    try:
        redraw(**vars(parser.parse_args()))
    except (BenchmarkError, OSError) as error:
        sys.exit(f"{parser.prog}: {error}")
