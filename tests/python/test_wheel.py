"""What a wheel and an sdist would hold. scripts/release builds the real ones, and tries them."""

import os
import shutil
import sys
import tarfile
from pathlib import Path

import headrace as hr
from support import CHECKOUT, run

BUILD = Path(os.environ.get("HEADRACE_BUILD", CHECKOUT / "build")).resolve()


def test_the_installed_package_and_its_command_run_without_pytorch(pets, tmp_path):
    # What scikit-build-core does after compiling.
    shutil.copytree(CHECKOUT / "python/headrace", tmp_path / "headrace")
    run("cmake", "--install", BUILD, "--component", "python", "--prefix", tmp_path)
    assert {"py.typed", "_core.pyi", "_core.abi3.so"} <= set(os.listdir(tmp_path / "headrace"))

    there = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": ""}}
    script = "import sys, headrace; print(headrace.__file__, 'torch' in sys.modules)"
    assert run(sys.executable, "-c", script, **there) == f"{tmp_path}/headrace/__init__.py False\n"
    command = [sys.executable, "-m", "headrace", "inspect"]
    assert "dog" in run(*command, pets, **there)
    assert "absent" in run(*command, "absent", status=1, **there)


def test_an_sdist_has_every_source_and_nothing_that_was_built(tmp_path):
    script = "import sys, scikit_build_core.build as b; b.build_sdist(sys.argv[1])"
    run(sys.executable, "-B", "-c", script, tmp_path, cwd=CHECKOUT)
    with tarfile.open(tmp_path / f"headrace-{hr.__version__}.tar.gz") as sdist:
        names = {name.split("/", 1)[1] for name in sdist.getnames()}
    folders = ["cli", "cmake", "datasets", "include", "python", "src", "tools", "training"]
    folders += ["transformers"]
    files = (file for folder in folders for file in (CHECKOUT / folder).rglob("*.*"))
    sources = {str(file.relative_to(CHECKOUT)) for file in files if file.suffix != ".pyc"}
    assert {*sources, "CMakeLists.txt", "LICENSE", "pyproject.toml"} - names == set()
    assert [name for name in names if name.startswith("build/")] == []
