"""The loading workloads in NVIDIA DALI, on the CPU."""

from pathlib import Path
from typing import Any

from nvidia import dali
from nvidia.dali import fn, types
from peer import BATCH_SIZE, MEAN, STD, WORKERS, Batches, jpegs_in, measure, readers


def crop32(jpeg: Any) -> Any:
    # In DALI's favour, it decodes only the window and leaves out the upscale.
    image = fn.decoders.image_crop(
        jpeg,
        crop=(32, 32),
        crop_pos_x=fn.random.uniform(range=(0, 1)),
        crop_pos_y=fn.random.uniform(range=(0, 1)),
    )
    return fn.crop_mirror_normalize(image, dtype=types.FLOAT, std=255.0)


def resize64(jpeg: Any) -> Any:
    image = fn.resize(fn.decoders.image(jpeg), size=(64, 64))
    return fn.crop_mirror_normalize(image, dtype=types.FLOAT, std=255.0)


def imagenet(jpeg: Any) -> Any:
    window = fn.decoders.image_random_crop(jpeg, random_area=[0.08, 1])
    return fn.crop_mirror_normalize(
        fn.resize(window, size=(224, 224)),
        dtype=types.FLOAT,
        mirror=fn.random.coin_flip(),
        mean=[255 * mean for mean in MEAN],
        std=[255 * std for std in STD],
    )


def make_pipeline(workload: str, files: list[str], threads: int) -> Any:
    transform = {"crop32": crop32, "resize64": resize64, "imagenet": imagenet}[workload]
    pipeline = dali.Pipeline(batch_size=BATCH_SIZE, num_threads=threads, device_id=None)
    with pipeline:
        # Without labels, it numbers the files. On a network, reading beats mapping.
        jpeg, label = fn.readers.file(
            files=files, shuffle_after_epoch=True, dont_use_mmap=readers() is not None
        )
        pipeline.set_outputs(transform(jpeg), label)
    pipeline.build()
    return pipeline


def load(workload: str, folder: Path) -> Batches:
    # A file reader has one thread, so more readers take a pipeline each, with a share of the files.
    count = readers() or 1
    files = jpegs_in(folder)
    threads = max(1, WORKERS // count)
    pipelines = [make_pipeline(workload, files[share::count], threads) for share in range(count)]
    while True:
        for pipeline in pipelines:
            yield pipeline.run()


if __name__ == "__main__":
    measure(load, dali.__version__, lambda tensors: tensors.as_array(), batches_at_once=readers())
