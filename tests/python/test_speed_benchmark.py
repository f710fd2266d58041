"""Runs the benchmark on a little data. Nothing here depends on how fast the machine is."""

import json
import sys

from support import CHECKOUT, run


def test_the_benchmark_compares_a_python_loop_with_a_cpp_one(pets, tmp_path):
    flags = ["--examples", 128, "--repetitions", 1, "--warm-up-seconds", 0, "--seconds", 0]
    places = ["--scratch", tmp_path, "--json", tmp_path / "results.json"]
    run(sys.executable, "-B", CHECKOUT / "bench/python_speed.py", pets, *flags, *places)
    results = json.loads((tmp_path / "results.json").read_text())["results"]
    cpp, python = (each["samples"][0]["examples_per_second"] for each in results["standings"])
    assert results["share"] == python / cpp
