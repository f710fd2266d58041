"""The loading workloads in FFCV, from a file that ffcv_pack.py wrote."""

import itertools
import mmap
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from ffcv.fields.decoders import IntDecoder, RandomResizedCropRGBImageDecoder
from ffcv.loader import Loader
from ffcv.transforms import NormalizeImage, RandomHorizontalFlip, ToTensor
from peer import BATCH_SIZE, WORKERS, Batches, mean_and_std, measure, shuffled_batches, sides_of

# Top, left, height and width. FFCV compiles the functions that choose one.
Window = tuple[int, int, int, int]


def small_window(height: int, width: int, _scale: Any, _ratio: Any) -> Window:
    """A smaller window of a small image, enlarged, stands for the upscale."""
    side = max(1, min(32, min(height, width) // 8))
    top, left = np.random.randint(0, height - side + 1), np.random.randint(0, width - side + 1)
    return top, left, side, side


def whole_image(height: int, width: int, _scale: Any, _ratio: Any) -> Window:
    return 0, 0, height, width


def decoding(workload: str) -> list[Any]:
    (side,) = sides_of(workload)
    size = (side, side)
    if workload == "imagenet":
        return [RandomResizedCropRGBImageDecoder(size), RandomHorizontalFlip()]
    choose = staticmethod(small_window if workload == "crop32" else whole_image)
    decoder = type("Decoder", (RandomResizedCropRGBImageDecoder,), {"get_crop_generator": choose})
    return [decoder(size)]


class LongEpochs(Loader):  # type: ignore[misc]
    """FFCV allocates its buffers anew for each epoch, which would weigh on a small data set."""

    def next_traversal_order(self) -> Any:
        batches = itertools.islice(shuffled_batches(len(self.indices)), 1000)
        return np.concatenate(list(batches)).astype(np.uint64)


def load(workload: str, file: Path) -> Batches:
    images = [*decoding(workload), NormalizeImage(*mean_and_std(workload), np.float32), ToTensor()]
    pipelines = {"image": images, "label": [IntDecoder(), ToTensor()]}
    loader = LongEpochs(str(file), BATCH_SIZE, WORKERS, os_cache=True, pipelines=pipelines)
    # The first use of each of its buffers, and of each page of its mapping, is off the clock.
    batches = itertools.chain.from_iterable(itertools.repeat(loader))
    for _ in range(loader.batches_ahead + 2):
        next(batches)
    loader.memory_manager.context.mmap[:: mmap.PAGESIZE].max()
    yield from batches


if __name__ == "__main__":
    measure(load, version("ffcv"))
