"""Runs the benchmarks of storage on a little data. Nothing here depends on the machine's speed."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

BENCH = Path(__file__).parents[2] / "bench"

pytestmark = pytest.mark.skipif(
    bool(os.environ.get("HEADRACE_SANITIZERS")), reason="the benchmarks need the release build"
)


@pytest.fixture
def bench(pets, tmp_path):
    """Runs a benchmark, and returns its results."""

    def run(name, flags, *more_flags):
        out = tmp_path / "results.json"
        line = [sys.executable, "-B", BENCH / f"{name}.py", pets, *flags.split(), *more_flags]
        line += ["--scratch", tmp_path / "scratch", "--json", out]
        result = subprocess.run(line, capture_output=True, text=True, timeout=240, check=False)
        if "is it on tmpfs?" in result.stderr:
            pytest.skip("the temporary folder's files cannot be evicted")
        assert result.returncode == 0, result.stderr
        return json.loads(out.read_text())["results"]

    return run


def test_collapse_sends_every_reader_through_the_slow_storage(bench, tmp_path):
    pytest.importorskip("h5py")
    pytest.importorskip("matplotlib")
    flags = "--examples 128 --decoded-examples 128 --fast-batches 1 --slow-batches 4"
    plot = tmp_path / "plot.svg"
    runs = bench("collapse", f"{flags} --step-ms 0 --latency-ms 0.01", "--plot", plot)
    assert [len(run["batches"]) for run in runs.values()] == [5] * 7
    assert all(run["slow_requests"] > 0 for run in runs.values())
    assert runs["Synchronous reader of decoded images"]["slow_requests"] == 4 * 128
    assert "Simulated storage" in plot.read_text()


def test_cold_start_measures_both_forms_cold_and_warm(bench):
    runs = bench("cold_start", "--examples 128 --repetitions 1")
    assert list(runs) == ["Folder, cold", "Folder, warm", "Pack, cold", "Pack, warm"]


def test_scale_watches_memory_through_every_epoch(bench):
    cases = bench("scale", "--examples 256 384 --epochs 2 --stall-seconds 0.01")
    assert [len(case["run"]["batches"]) for case in cases] == [4, 4, 6, 6] * 2
    assert all(batch["anonymous_bytes"] > 0 for case in cases for batch in case["run"]["batches"])
