import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from pictures import picture, write_idx

BIN = Path(os.environ.get("HEADRACE_BIN", Path(__file__).parents[2] / "build/bin"))


@pytest.fixture
def command():
    """Gives the command line for one of the programs that were built."""
    return lambda *arguments, program="headrace": [BIN / program, *map(str, arguments)]


@pytest.fixture
def headrace(command):
    """Runs a program, checks its exit status, and returns what it printed."""

    def run(*arguments, status=0, program="headrace", **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        line = command(*arguments, program=program)
        result = subprocess.run(line, text=True, timeout=240, check=False, **options)
        assert result.returncode == status, result.stderr
        # A sanitizer exits with 1, as bad data does.
        assert "Sanitizer" not in (result.stderr or "")
        assert "runtime error" not in (result.stderr or "")
        return result

    return run


@pytest.fixture
def export(headrace, tmp_path_factory):
    """Runs `headrace export`, and returns the arrays by name, with the keys under "keys"."""

    def run(data, *flags):
        out = tmp_path_factory.mktemp("export")
        headrace("export", data, "--out", out, *flags)
        files = {path.stem: np.load(path) for path in out.glob("*.npy")}
        return files | {"keys": (out / "keys.txt").read_text().splitlines()}

    return run


@pytest.fixture
def real_data():
    if not os.environ.get("HEADRACE_TEST_DATA"):
        pytest.skip("HEADRACE_TEST_DATA is not set")
    return Path(os.environ["HEADRACE_TEST_DATA"])


@pytest.fixture
def refusal(headrace, tmp_path_factory):
    """Expects `headrace export` to fail, and returns its message."""

    def run(data, *flags, status=1):
        out = tmp_path_factory.mktemp("refused")
        return headrace("export", data, "--out", out, *flags, status=status).stderr

    return run


@pytest.fixture(scope="session")
def pets(tmp_path_factory):
    """30 JPEGs of different sizes under Kaggle's names; the cats are dark and the dogs light."""
    folder = tmp_path_factory.mktemp("pets")
    for number in range(30):
        name, light = [("cat", 0), ("dog", 127)][number % 2]
        image = picture(40 + number, 90 - number).point(lambda value, add=light: value // 2 + add)
        image.save(folder / f"{name}.{number}.jpg")
    return folder


@pytest.fixture(scope="session")
def digits(tmp_path_factory):
    """An IDX folder of 4x4 pictures, 60 to train on and 20 to test; the label's row is bright."""
    folder = tmp_path_factory.mktemp("digits")
    for prefix, count in [("train", 60), ("t10k", 20)]:
        labels = np.arange(count, dtype=np.uint8) % 3
        images = np.random.default_rng(count).integers(0, 50, (count, 4, 4), np.uint8)
        images[np.arange(count), labels] = 255
        write_idx(folder / f"{prefix}-images-idx3-ubyte", images)
        write_idx(folder / f"{prefix}-labels-idx1-ubyte", labels)
    return folder
