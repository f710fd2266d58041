"""Runs the benchmark on a little data. Nothing here depends on how fast the machine is."""

import json
import subprocess
import sys
from pathlib import Path


def test_the_benchmark_runs_one_script_with_each_loader(folder, tmp_path):
    flags = ["--scripts=image_folder", "--examples=128", "--epochs=1", "--repetitions=1"]
    places = ["--scratch", tmp_path, "--json", tmp_path / "results.json"]
    script = Path(__file__).parents[3] / "bench/pytorch_scripts.py"
    subprocess.run([sys.executable, "-B", script, folder, *flags, *places], check=True)
    standings = json.loads((tmp_path / "results.json").read_text())["results"]
    assert [each["name"] for each in standings] == ["PyTorch", "Headrace"]
    assert all(each["samples"][0]["examples_per_second"] > 0 for each in standings)
