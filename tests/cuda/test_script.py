"""scripts/check-gpu, as far as it goes without a GPU."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not on the path")
def test_the_check_builds_with_only_nvcc_and_fails_with_the_cause_without_a_gpu(tmp_path):
    # Each library that the rest of Headrace needs is hidden behind a header that does not compile.
    for header in ("fmt/core.h", "fmt/format.h", "hwy/base.h", "tbb/version.h", "boost/config.hpp"):
        (tmp_path / header).parent.mkdir(exist_ok=True)
        (tmp_path / header).write_text("#error a GPU host does not have this\n")
    environment = {
        **os.environ,
        "CPATH": str(tmp_path),
        "CUDA_VISIBLE_DEVICES": "",
        "HEADRACE_CUDA_ARCHITECTURES": "80",
        "NVCC_APPEND_FLAGS": "-Xcompiler=-O0 -Xptxas=-O0 -Xcicc=-O0",
    }
    line = [ROOT / "scripts/check-gpu", tmp_path / "out"]
    result = subprocess.run(line, env=environment, capture_output=True, text=True, check=False)
    assert re.search("gpu_check: (no|the) NVIDIA driver", result.stderr), result.stderr
    assert (result.returncode, result.stdout) == (1, "")
