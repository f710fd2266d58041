"""Follows docs/tutorial.md with the Headrace that this Python has, in a temporary folder.

usage: python run_tutorial.py

It needs NumPy and Pillow. It draws its photographs, unless $HEADRACE_TEST_DATA has dogs-vs-cats.
"""

import os
import sysconfig
import tempfile
from pathlib import Path

import running
import stand_ins
from pages import ROOT, samples_of


def main():
    # The environment need not have been activated.
    os.environ["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    samples = list(filter(running.is_runnable, samples_of(ROOT / "docs/tutorial.md")))
    real = Path(os.environ.get("HEADRACE_TEST_DATA") or os.devnull).absolute() / "dogs-vs-cats"
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        if real.is_dir():
            Path("dogs-vs-cats").symlink_to(real)
        else:
            stand_ins.write_photographs(Path(folder))
        running.run(samples)
        assert Path("predictions.csv").is_file(), "the tutorial did not get as far as predicting"
    print(f"The tutorial's {len(samples)} samples ran as printed.")


if __name__ == "__main__":
    main()
