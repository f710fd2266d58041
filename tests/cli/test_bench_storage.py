"""Runs the benchmarks of storage on a little data. Nothing here depends on the machine's speed."""

import json
import os
import re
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
        if re.search(
            "slow_mount is missing|cannot mount|micromamba, which is missing", result.stderr
        ):
            pytest.skip(result.stderr)
        assert result.returncode == 0, result.stderr
        return json.loads(out.read_text())["results"]

    return run


def stand_in(environment):
    """A peer whose speed is its number of readers."""
    python = environment / "bin/python"
    python.parent.mkdir(parents=True)
    python.write_text("""#!/bin/sh\necho '{"examples_per_second":' $6 '}'\n""")
    python.chmod(0o755)


def test_collapse_runs_every_reader_on_the_mount(bench, tmp_path):
    pytest.importorskip("h5py")
    pytest.importorskip("matplotlib")
    flags = "--examples 128 --decoded-examples 128 --fast-batches 1 --slow-batches 4"
    plot = tmp_path / "plot.svg"
    results = bench("collapse", f"{flags} --step-ms 10 --latency-ms 0.01", "--plot", plot)
    assert [len(each["run"]["batches"]) for each in results.values()] == [5] * 8
    assert results["Synchronous reader of decoded images"]["slow_requests"] > 0
    assert "An uncached mount" in plot.read_text()


def test_file_systems_tunes_the_peers_and_keeps_their_best(bench, tmp_path, monkeypatch):
    monkeypatch.setenv("HEADRACE_PEERS", str(tmp_path))
    stand_in(tmp_path / "tf")
    flags = "--examples 128 --latency-ms 0.01 --repetitions 2 --peer-repetitions 2 --seconds 0"
    results = bench("file_systems", f"{flags} --readers 2 3 1")
    assert {"local", "the mount"} <= results["pack"].keys()
    folder = results["folder"]
    assert [len(run["batches"]) for runs in folder["runs"].values() for run in runs] == [3] * 4
    assert [tuning["rates"] for tuning in folder["tunings"]] == [{"2": [2], "3": [3, 3], "1": [1]}]
    assert folder["later"] == {"tf.data": [3, 3]}


def test_object_storage_reads_shards_and_a_pack_through_the_proxy(bench, tmp_path, monkeypatch):
    monkeypatch.setenv("HEADRACE_PEERS", str(tmp_path))
    stand_in(tmp_path / "webdataset")
    flags = "--examples 128 --latency-ms 1 --repetitions 1 --rows shards pack --readers 2"
    results = bench("object_storage", flags)
    assert [row["form"] for row in results["headrace"]] == ["Shards", "Pack"]
    assert all(row["usages"][0]["requests"] > 0 for row in results["headrace"])
    assert [tuning["rates"] for tuning in results["peers"]] == [{"2": [2]}]


def test_a_run_with_other_bytes_stops_a_benchmark(pets, monkeypatch):
    monkeypatch.syspath_prepend(BENCH)
    from harness.programs import BenchmarkError, consume, expect_same_bytes

    def run(pipeline):
        return consume(pets, pipeline, batch_size=4, batches=2, checksums=True)

    expect_same_bytes("pets", run("resize(4,4)"), run("resize(4,4)"))
    with pytest.raises(BenchmarkError, match="batch 0 differs"):
        expect_same_bytes("pets", run("resize(4,4) | random_flip(1)"), run("resize(4,4)"))


def test_cold_start_measures_both_forms_cold_and_warm(bench):
    runs = bench("cold_start", "--examples 128 --repetitions 1")
    assert list(runs) == ["Folder, cold", "Folder, warm", "Pack, cold", "Pack, warm"]


def test_scale_watches_memory_through_every_epoch(bench):
    flags = "--parts examples --examples 256 384 --epochs 2 --stall-seconds 0.01"
    cases = bench("scale", flags)["examples"]
    assert [len(case["run"]["batches"]) for case in cases] == [4, 4, 6, 6] * 2
    assert all(batch["anonymous_bytes"] > 0 for case in cases for batch in case["run"]["batches"])


def test_scale_measures_sleeping_workers_the_lock_and_tables(bench):
    flags = "--parts workers lock tables --examples 256 --lock-seconds 0 --rows 1024"
    results = bench("scale", f"{flags} --workers 16 --example-ms 5 --worker-batches 1")
    # No run can be quicker than its sleeps allow. The loader starts before the clock does.
    workers = results["workers"]
    assert workers["open_seconds"] + workers["batches"][-1]["arrival"] >= 256 * 0.005 / 16
    assert all(run["lock_seconds"] > 0 for run in results["lock"].values())
    assert [len(run["batches"]) for run in results["tables"].values()] == [2, 20]
