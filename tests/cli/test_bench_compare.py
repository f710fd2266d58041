"""bench/compare.py, with stand-ins for the peers. Nothing here depends on the machine's speed."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pictures import write_idx

BENCH = Path(__file__).parents[2] / "bench"

pytestmark = pytest.mark.skipif(
    bool(os.environ.get("HEADRACE_SANITIZERS")), reason="needs the release build"
)


def script(name, *arguments):
    line = [sys.executable, "-B", BENCH / name, *arguments]
    return subprocess.run(line, stdout=subprocess.PIPE, text=True, timeout=240, check=True).stdout


def stand_in(environment, rate):
    python = environment / "bin/python"
    python.parent.mkdir(parents=True)
    python.write_text(f"""#!/bin/sh\necho '{{"examples_per_second": {rate}}}'\n""")
    python.chmod(0o755)


@pytest.fixture
def fashion(tmp_path_factory):
    """One large batch, in Fashion-MNIST's files."""
    folder = tmp_path_factory.mktemp("fashion")
    images = np.random.default_rng(0).integers(0, 256, (1024, 4, 4), np.uint8)
    write_idx(folder / "train-images-idx3-ubyte", images)
    write_idx(folder / "train-labels-idx1-ubyte", images[:, 0, 0] % 10)
    return folder


@pytest.fixture
def adult(tmp_path_factory):
    """One large batch, in the columns of UCI's Adult. Those who work longest earn most."""
    folder = tmp_path_factory.mktemp("adult")
    rows = "".join(
        f"{20 + row % 7}, Private, {row}, HS-grad, 9, Divorced, Sales, Wife, White, Male, 0, 0, "
        f"{40 + row % 2}, Peru, {['<=50K', '>50K'][row % 2]}\n"
        for row in range(1024)
    )
    (folder / "adult.data").write_text(rows)
    (folder / "adult.test").write_text("|1x3 Cross validator\n" + rows.replace("\n", ".\n"))
    return folder


def test_each_result_is_set_beside_the_fastest_like_peer_and_missing_peers_are_named(
    pets, fashion, adult, tmp_path, monkeypatch
):
    monkeypatch.setenv("HEADRACE_PEERS", str(tmp_path))
    for peer, rate in {"dali": 200, "tf": 100, "numpy": 900, "vw": 300}.items():
        stand_in(tmp_path / peer, rate)
    out, plot, again = (tmp_path / name for name in ["results.json", "plot.svg", "again.svg"])
    flags = ["--scratch", tmp_path / "data", "--examples", "128", "--json", out, "--plot", plot]
    flags += ["--repetitions", "1", "--warm-up-seconds", "0", "--seconds", "0"]
    flags += ["--fashion-mnist", fashion, "--adult", adult, "--adult-copies", "8"]
    tables = script("compare.py", pets, *flags)

    assert "PyTorch is not installed" in tables
    summary = re.findall(
        r"^\| (\S+) +\| (\w*) +\| [\d,]+ +\| (\w[\w ]*: \d+)? +\|", tables, re.MULTILINE
    )
    augmented = ["jitter", "rotate", "simclr", "dino", "modern"]
    assert {(workload, form): peer for workload, form, peer in summary if peer} == {
        **{(workload, "folder"): "DALI: 200" for workload in ["crop32", "resize64", "imagenet"]},
        **{(workload, "folder"): "DALI: 200" for workload in augmented},
        **{(workload, "cached"): "NumPy: 900" for workload in ["crop32", "resize64"]},
        **{(workload, ""): "TensorFlow: 100" for workload in ["sparse-ftrl", "queue"]},
        **{("file-ftrl", form): "Vowpal Wabbit: 300" for form in ["text", "binary"]},
    }
    results = json.loads(out.read_text())["results"]
    limited = [name for name in results if any(each["role"] == "limit" for each in results[name])]
    assert limited == ["crop32", "resize64", "imagenet", "photo-mlp", "fashion-mlp"]
    assert [each["name"] for each in results["mixer"]] == ["Headrace", "Headrace, one thread"]
    losses = [float(loss) for loss in re.findall(r"test loss ([\d.]+)", tables)]
    assert losses[0] == losses[1] < 0.6  # A model that learns nothing has 0.69.
    script("redraw.py", out, again)
    assert "against 200 (DALI)" in plot.read_text()
    assert again.read_text() == plot.read_text()


def test_each_schedule_of_stages_is_set_beside_one_stage(fashion):
    flags = ["--repetitions", "1", "--warm-up-seconds", "0", "--seconds", "0"]
    tables = script("stages.py", "--fashion-mnist", fashion, *flags)
    schedules = re.findall(r"^Two stages, (\S+): [\d.]+ times one stage", tables, re.MULTILINE)
    assert schedules == ["gpipe", "1f1b", "zero-bubble"]


def test_memory_counts_grandchildren_and_their_shared_pages_once(monkeypatch):
    monkeypatch.syspath_prepend(BENCH)
    from harness.memory import memory_of_descendants

    size = 64 << 20
    # The child's pages are shared with the grandchild, which has as many of its own.
    family = f"""if True:
        import os, sys
        shared = b"s" * {size}
        if os.fork() == 0:
            own = b"o" * {size}
            print(flush=True)
        sys.stdin.read()
    """
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", family], **pipes) as child:
        child.stdout.readline()
        memory = memory_of_descendants()
    assert (memory.total_bytes - memory.mapped_file_bytes) / size == pytest.approx(2.15, abs=0.15)


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda images, labels: (images.astype(float), labels), "float32"),
        (lambda images, labels: (images[:, :100], labels), "128 x 3072 values"),
        (lambda images, labels: (255 * images, labels), "values from 0.00 to 1.00"),
        (lambda images, labels: (0 * images, labels), "a quarter of that range"),
        (lambda images, labels: (images, labels // 2), "distinct examples"),
        (lambda images, labels: (images, np.sort(labels)), "a shuffled order"),
    ],
)
def test_a_peer_that_delivers_the_wrong_batch_is_stopped(monkeypatch, spoil, expected):
    monkeypatch.syspath_prepend(BENCH / "peers")
    from peer import check

    random = np.random.default_rng(0)
    batch = random.random((128, 3072), np.float32), random.permutation(128)
    check("crop32", *batch)
    with pytest.raises(SystemExit, match=f"expected {expected}"):
        check("crop32", *spoil(*batch))
