"""A folder of photographs for the benchmarks of a GPU's host, which may have no data."""

import itertools
import shutil
from pathlib import Path

import numpy as np
from PIL import Image

CLASSES = ["cat", "dog"]


def draw(folder: Path) -> list[Path]:
    """Smooth colors with some grain, of the size and about the bytes of Dogs vs Cats'."""
    rng = np.random.default_rng(1)
    grain = rng.integers(0, 16, (375, 500, 3), np.uint8)
    files = [folder / f"{number}.jpg" for number in range(200)]
    for file in files:
        colors = rng.integers(0, 236, (12, 16, 3), np.uint8)
        Image.fromarray(np.asarray(Image.fromarray(colors).resize((500, 375))) + grain).save(file)
    return files


def copy_photographs(source: str | None, scratch: Path, count: int) -> Path:
    """Deals copies of the JPEGs in `source`, or of drawn ones, out to two classes' folders."""
    files = sorted(Path(source).glob("*.[jJ][pP]*[gG]")) if source else draw(scratch)
    if not files:
        raise SystemExit(f"{source} has no JPEGs")
    for name in CLASSES:
        (scratch / "train" / name).mkdir(parents=True)
    for number, file in enumerate(itertools.islice(itertools.cycle(files), count)):
        shutil.copyfile(file, scratch / "train" / CLASSES[number % 2] / f"{number}.jpg")
    return scratch / "train"


def print_row(*cells: object) -> None:
    print("".join(f"{cell!s:<26}" for cell in cells).rstrip(), flush=True)
