"""Small data, and ways to wait for threads and to run other processes."""

import subprocess
import sys
import time
from pathlib import Path

import headrace as hr
import numpy as np

CHECKOUT = Path(__file__).resolve().parents[2]
CROP = "minimum_image_dimensions(48,48) | random_fixed_size_crop(8,8) | scale_and_shift(1/255,0)"
NUMBER = hr.Schema([hr.SourceSpec("features", np.int64)])

# Only a fault makes anything here take this many seconds.
PATIENCE = 120


def numbers(count, batch_size=2):
    """A stream whose `features` count from 0."""
    data = hr.ArrayDataset({"features": np.arange(count)})
    return hr.DataStream(data, hr.SequentialScheme(batch_size))


def generated(function, batch_size=2, **options):
    return hr.DataStream(hr.Generator(NUMBER, function, **options), hr.SequentialScheme(batch_size))


def two_classes(batch_size=16, **options):
    """A stream that a linear model can learn."""
    features = np.random.default_rng(0).normal(size=(64, 4)).astype(np.float32)
    targets = (features[:, 0] > 0).astype(np.int64)
    data = hr.ArrayDataset({"features": features, "targets": targets}, classes=["low", "high"])
    return hr.DataStream(data, hr.ShuffledScheme(batch_size), **options)


def epoch(batches):
    """The `features` of each batch, as lists."""
    if isinstance(batches, hr.DataStream):
        batches = hr.Loader(batches)
    return [batch["features"].tolist() for batch in batches]


def wait_until(holds):
    deadline = time.monotonic() + PATIENCE
    while not holds():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.001)


def run(*command, status=0, timeout=PATIENCE, **options):
    """Checks a command's exit status, and returns all that it printed."""
    result = subprocess.run(
        [str(word) for word in command],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=timeout,
        check=False,
        **options,
    )
    assert result.returncode == status, result.stdout
    return result.stdout


def run_scenario(name, *arguments, launcher=(), **options):
    """Calls a function of scenarios.py in an interpreter of its own."""
    script = Path(__file__).with_name("scenarios.py")
    return run(*launcher, sys.executable, script, name, *arguments, **options)
