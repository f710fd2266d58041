"""The budget bounds what the process holds, as the kernel counts it."""

import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

pytestmark = pytest.mark.skipif(
    bool(os.environ.get("HEADRACE_SANITIZERS")), reason="a sanitizer has memory of its own"
)

MIB = 1 << 20
BUDGET = 64 * MIB

# A child's peak starts at its parent's size, so the parent must be a small one.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""


@pytest.mark.parametrize(
    ("progressive", "pipeline"),
    [
        (False, "random_resized_crop(32,32)"),
        (True, "random_resized_crop(32,32)"),
        (False, "random_fixed_size_crop(1200,1200) | grayscale | center_crop(32,32)"),
    ],
)
def test_many_workers_hold_the_budget_and_little_more(command, tmp_path, progressive, pipeline):
    coarse = np.random.default_rng(0).integers(0, 256, (15, 20, 3), np.uint8)
    Image.fromarray(coarse).resize((2000, 1500)).save(tmp_path / "0.jpg", progressive=progressive)
    for number in range(1, 96):
        os.link(tmp_path / "0.jpg", tmp_path / f"{number}.jpg")
    flags = ["--pipeline", pipeline, "--batch-size", 32, "--memory-budget", BUDGET]
    line = command("profile", tmp_path, *flags, "--workers", 32)
    peak = int(subprocess.check_output([sys.executable, "-S", "-c", PEAK, *line]))
    assert peak < BUDGET + 32 * MIB
