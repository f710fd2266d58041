"""The trainer's example and benchmark. Nothing here depends on how fast the machine is."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest


def test_a_line_is_learnt_through_the_shuffling_queue_by_sgd_and_by_ftrl(headrace):
    output = headrace(program="queue_regression").stdout
    fits = re.findall(r"^(\w+)\(.*: 300000 points, weight (.*), bias (.*)$", output, re.MULTILINE)
    assert [optimizer for optimizer, _, _ in fits] == ["sgd", "ftrl"]
    for _, weight, bias in fits:
        assert [float(weight), float(bias)] == pytest.approx([1, 1], abs=0.02)


@pytest.mark.skipif(bool(os.environ.get("HEADRACE_SANITIZERS")), reason="needs the release build")
def test_the_benchmark_compares_with_installed_peers_and_names_the_others(tmp_path, monkeypatch):
    monkeypatch.setenv("HEADRACE_PEERS", str(tmp_path))
    stand_in = tmp_path / "tf/bin/python"
    stand_in.parent.mkdir(parents=True)
    stand_in.write_text("""#!/bin/sh\necho '{"examples_per_second": 1000, "version": "0"}'\n""")
    stand_in.chmod(0o755)

    out = tmp_path / "results.json"
    line = [sys.executable, "-B", Path(__file__).parents[2] / "bench/training.py", "--json", out]
    line += ["--repetitions", "1", "--warm-up-seconds", "0", "--seconds", "0"]
    tables = subprocess.run(line, stdout=subprocess.PIPE, text=True, timeout=240, check=True).stdout
    assert "PyTorch is not installed" in tables
    results = json.loads(out.read_text())["results"]
    peers = {name: sum(each["is_peer"] for each in results[name]) for name in results}
    assert peers == {"mlp": 0, "small-mlp": 0, "sparse-ftrl": 1, "queue": 1}
