"""Writes a folder of JPEGs in FFCV's format.

usage: PYTHON ffcv_pack.py jpg|raw FOLDER OUT
"""

import math
import multiprocessing
import os
import signal
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ffcv.fields import IntField, RGBImageField
from ffcv.writer import DatasetWriter
from peer import WORKERS, jpegs_in
from PIL import Image

# libjpeg's default. FFCV's own, 90, makes a larger pack that is slower to decode.
QUALITY = 75


@dataclass
class Photographs:
    files: list[str]

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, number: int) -> tuple[Any, int]:
        try:
            return Image.open(self.files[number]).convert("RGB"), number
        except OSError as error:
            # The writer would wait for ever on a worker that has failed.
            print(f"{self.files[number]}: {error}", file=sys.stderr, flush=True)
            os.kill(os.getppid(), signal.SIGUSR1)
            raise


def give_up(*_signal: object) -> None:
    for worker in multiprocessing.active_children():
        worker.kill()
    os._exit(1)


def page_size_for(mode: str, files: list[str]) -> int:
    """FFCV's default, or a power of two that holds the largest image with room to spare."""
    if mode == "raw":
        largest: int = max(3 * math.prod(Image.open(file).size) for file in files)
    else:
        largest = 4 * max(map(os.path.getsize, files))
    return max(8 << 20, 1 << largest.bit_length())


def write(mode: str, folder: str, out: str) -> None:
    photographs = Photographs(jpegs_in(Path(folder)))
    page_size = page_size_for(mode, photographs.files)
    signal.signal(signal.SIGUSR1, give_up)
    fields = {"image": RGBImageField(mode, jpeg_quality=QUALITY), "label": IntField()}
    DatasetWriter(out, fields, page_size, WORKERS).from_indexed_dataset(photographs)


if __name__ == "__main__":
    write(*sys.argv[1:])
