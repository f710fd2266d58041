"""The loading workloads in SPDL, whose decoder and filters are FFmpeg's."""

import ctypes
import math
import random
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

import spdl.io
from peer import WORKERS, Batches, jpegs_in, measure, shuffled_batches, to_floats
from spdl.pipeline import PipelineBuilder


def random_crop(width: int, height: int) -> str:
    return f"crop={width}:{height}:(iw-ow)*{random.random():f}:(ih-oh)*{random.random():f}"


def random_window(width: int, height: int) -> tuple[int, int]:
    for _ in range(10):
        area = width * height * random.uniform(0.08, 1)
        stretch = (4 / 3) ** random.uniform(-0.5, 0.5)
        window = round(math.sqrt(area) * stretch), round(math.sqrt(area) / stretch)
        if window[0] <= width and window[1] <= height:
            return window
    return min(width, height * 4 // 3), min(height, width * 4 // 3)


def filters(workload: str, packets: Any) -> str:
    if workload == "crop32":
        return random_crop(32, 32)
    if workload == "resize64":
        return "scale=64:64:flags=bilinear"
    window = random_crop(*random_window(packets.codec.width, packets.codec.height))
    return f"{window}{random.choice(['', ',hflip'])},scale=224:224:flags=bilinear"


def load(workload: str, folder: Path) -> Batches:
    files = jpegs_in(folder)

    def decode(number: int) -> Any:
        packets = spdl.io.demux_image(files[number])
        return spdl.io.decode_packets(
            packets, filter_desc=f"{filters(workload, packets)},format=pix_fmts=rgb24"
        )

    # A task for each batch, not each image, spares its event loop.
    def make_batch(numbers: Any) -> tuple[Any, Any]:
        images = spdl.io.convert_frames([decode(number) for number in numbers])
        return to_floats(workload, spdl.io.to_numpy(images)), numbers

    builder = PipelineBuilder().add_source(shuffled_batches(len(files)))
    builder = builder.pipe(make_batch, concurrency=WORKERS).add_sink(3)
    # By default it drops every batch that fails, and could go on for ever without a result.
    pipeline = builder.build(num_threads=WORKERS, max_failures=0)
    with pipeline.auto_stop():
        yield from pipeline


if __name__ == "__main__":
    # SPDL's wheel does not look in its environment for FFmpeg. This library brings in the others.
    ctypes.CDLL(f"{sys.prefix}/lib/libavdevice.so")
    measure(load, version("spdl"))
