"""Runs CMake on small projects outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "docs"))
from pages import samples

CHECKOUT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("HEADRACE_BUILD", CHECKOUT / "build")).resolve()

# Which of the manual's CMake samples each project includes.
SAMPLES = {"consumer": "find_package", "host": "FetchContent"}


def run(*command, status=0, **options):
    """Checks a command's exit status, and returns all that it printed."""
    result = subprocess.run(
        [str(word) for word in command],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=240,
        check=False,
        **options,
    )
    assert result.returncode == status, result.stdout
    return result.stdout


def copy_project(name, folder):
    source = shutil.copytree(Path(__file__).parent / name, folder / "source")
    for example in ["own_training_loop.cpp", "train_mlp.cpp"]:
        shutil.copy(CHECKOUT / "examples" / example, source)
    (sample,) = (each for each in samples("cmake") if SAMPLES[name] in each.code)
    (source / "from_the_manual.cmake").write_text(sample.code)
    return source


def configure(source, build, *, without=(), status=0, **variables):
    """Configures a project as if the CMake packages in `without` were not installed."""
    variables |= {f"CMAKE_DISABLE_FIND_PACKAGE_{package}": "ON" for package in without}
    flags = [f"-D{name}={value}" for name, value in variables.items()]
    return run("cmake", "-G", "Ninja", "-S", source, "-B", build, *flags, status=status)
