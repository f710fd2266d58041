"""scripts/check-gpu, as far as it goes without a GPU."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
NVCC = Path(shutil.which("nvcc") or "nvcc").resolve()


def split_toolkit(toolkit, wheels):
    """Links to CUDA's files, but for cuBLAS and NVTX, which go where PyTorch's wheels have them."""
    others = shutil.ignore_patterns("nvcc", "*cublas*", "nvtx3", "nsight*")
    shutil.copytree(NVCC.parents[1], toolkit, ignore=others, copy_function=os.symlink)
    shutil.copy(NVCC, toolkit / "bin")
    headers = NVCC.parents[1] / "include"
    shutil.copytree(headers / "nvtx3", wheels / "include/nvtx3")
    for header in headers.glob("cublas*.h"):
        shutil.copy(header, wheels / "include")
    (wheels / "include/driver_types.h").write_text("#error this is of another version\n")


@pytest.mark.skipif(not NVCC.with_suffix(".profile").exists(), reason="there is no CUDA toolkit")
def test_the_check_builds_with_only_nvcc_and_pytorch_and_gives_the_cause_without_a_gpu(tmp_path):
    split_toolkit(tmp_path / "cuda", tmp_path / "site/nvidia/cu13")
    # Each library that the rest of Headrace needs is hidden behind a header that does not compile.
    for header in ("fmt/core.h", "fmt/format.h", "hwy/base.h", "tbb/version.h", "boost/config.hpp"):
        (tmp_path / header).parent.mkdir(exist_ok=True)
        (tmp_path / header).write_text("#error a GPU host does not have this\n")
    environment = {
        **os.environ,
        "CPATH": str(tmp_path),
        "PATH": f"{tmp_path}/cuda/bin:{os.environ['PATH']}",
        "PYTHON": sys.executable,
        "PYTHONPATH": str(tmp_path / "site"),
        "CUDA_VISIBLE_DEVICES": "",
        "HEADRACE_CUDA_ARCHITECTURES": "80",
        "NVCC_APPEND_FLAGS": "-Xcompiler=-O0 -Xptxas=-O0 -Xcicc=-O0",
    }
    line = [ROOT / "scripts/check-gpu", tmp_path / "out"]
    result = subprocess.run(line, env=environment, capture_output=True, text=True, check=False)
    assert re.search("gpu_check: (no|the) NVIDIA driver", result.stderr), result.stderr
    assert (result.returncode, result.stdout) == (1, "")
