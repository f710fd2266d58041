"""What scripts/release has built, and the environments in which it is tried."""

import json
import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[1]
CACHE = Path.home() / ".cache/headrace-release"


def run(*command, status=0, timeout=3600, **options):
    """Checks a command's exit status, and returns all that it printed."""
    result = subprocess.run(
        [str(word) for word in command],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
        timeout=timeout,
        **options,
    )
    assert result.returncode == status, result.stdout
    return result.stdout


def released(pattern):
    (file,) = (CHECKOUT / "build/dist").glob(pattern)
    return file


def conda_environment(name, *packages):
    folder = CACHE / name
    if not (folder / "bin/python").exists():
        create = ["micromamba", "create", "--yes", "--prefix", folder, "--override-channels"]
        old_system = os.environ | {"CONDA_OVERRIDE_GLIBC": "2.28"}
        run(*create, "--channel", "conda-forge", *packages, env=old_system)
    return folder


def bare_environment(folder, *requirements, python=sys.executable, **options):
    """Makes a virtual environment with these and the tutorial's Pillow, and returns its Python."""
    run(python, "-m", "venv", folder)
    install = [folder / "bin/python", "-m", "pip", "install", "--only-binary=:all:", "--no-compile"]
    run(*install, "pillow", *requirements, **options)
    return folder / "bin/python"


def follow_the_tutorial(*python):
    assert "ran as printed" in run(*python, "-B", CHECKOUT / "tests/docs/run_tutorial.py")


def use_every_library(python, data, *urls, **options):
    """`python` is the words that start it."""
    output = run(*python, "-B", HERE / "every_library.py", data, *urls, timeout=120, **options)
    return json.loads(output.splitlines()[-1])
