"""The loading workloads in NVIDIA DALI, on the CPU."""

from pathlib import Path
from typing import Any

import numpy as np
import peer
from nvidia import dali
from nvidia.dali import fn, types
from nvidia.dali.auto_aug.trivial_augment import trivial_augment_wide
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


def crop(jpeg: Any) -> Any:
    return fn.resize(fn.decoders.image_random_crop(jpeg, random_area=[0.08, 1]), size=(224, 224))


def finish(image: Any, layout: str = "CHW") -> Any:
    return fn.crop_mirror_normalize(
        image,
        dtype=types.FLOAT,
        output_layout=layout,
        mirror=fn.random.coin_flip(),
        mean=[255 * mean for mean in MEAN],
        std=[255 * std for std in STD],
    )


def around(middle: float, reach: float) -> Any:
    return fn.random.uniform(range=(middle - reach, middle + reach))


def twist(image: Any, saturation: float, hue: float) -> Any:
    factors = {"brightness": around(1, 0.4), "contrast": around(1, 0.4)}
    turn = around(0, 360 * hue) if hue else 0
    return fn.color_twist(image, **factors, saturation=around(1, saturation), hue=turn)


def happens(probability: float) -> Any:
    return fn.random.coin_flip(probability=probability, dtype=types.BOOL)


def view(window: Any, saturation: float, blurs: float, solarizes: float = 0) -> Any:
    if happens(0.8):
        window = twist(window, saturation, 0.1)
    if happens(0.2):
        window = fn.saturation(window, saturation=0)
    if happens(blurs):
        window = fn.gaussian_blur(window, sigma=fn.random.uniform(range=(0.1, 2)))
    if happens(solarizes):
        window = dali.math.min(window, types.Constant(255, types.UINT8) - window)
    return finish(window)


def simclr(jpeg: Any) -> list[Any]:
    image = fn.decoders.image(jpeg)
    return [view(fn.random_resized_crop(image, size=224), 0.4, 0.5) for _ in range(2)]


def dino(jpeg: Any) -> list[Any]:
    image, cubic = fn.decoders.image(jpeg), types.INTERP_CUBIC
    return [
        view(
            fn.random_resized_crop(image, size=side, random_area=share, interp_type=cubic),
            0.2,
            *chances,
        )
        for side, share, *chances in peer.DINO_VIEWS
    ]


def modern(jpeg: Any) -> Any:
    image = trivial_augment_wide(crop(jpeg), fill_value=0, interp_type=types.INTERP_LINEAR)
    if happens(0.1):
        corner, sides = (fn.random.uniform(range=(0.1, 0.6), shape=2) for _ in range(2))
        image = fn.erase(image, anchor=corner, shape=sides, normalized=True)
    return finish(image, "HWC")


TRANSFORMS = {
    "crop32": crop32,
    "resize64": resize64,
    "imagenet": lambda jpeg: finish(crop(jpeg)),
    "jitter": lambda jpeg: finish(twist(crop(jpeg), 0.4, 0)),
    "rotate": lambda jpeg: finish(
        fn.rotate(crop(jpeg), angle=around(0, 30), keep_size=True, fill_value=0)
    ),
    "simclr": simclr,
    "dino": dino,
    "modern": modern,
}


def make_pipeline(workload: str, files: list[str], threads: int) -> Any:
    def define() -> tuple[Any, ...]:
        # Without labels, it numbers the files. On a network, reading beats mapping.
        jpeg, label = fn.readers.file(
            files=files, shuffle_after_epoch=True, dont_use_mmap=readers() is not None
        )
        images = TRANSFORMS[workload](jpeg)
        return (*images, label) if workload in ("simclr", "dino") else (images, label)

    settings = {"batch_size": BATCH_SIZE, "num_threads": threads, "device_id": None}
    pipeline = dali.pipeline_def(define, enable_conditionals=True, **settings)()
    pipeline.build()
    return pipeline


def to_array(batch: Any) -> Any:
    return batch if isinstance(batch, np.ndarray) else batch.as_array()


def load(workload: str, folder: Path) -> Batches:
    # A file reader has one thread, so more readers take a pipeline each, with a share of the files.
    count = readers() or 1
    files = jpegs_in(folder)
    threads = max(1, WORKERS // count)
    pipelines = [make_pipeline(workload, files[share::count], threads) for share in range(count)]
    random = np.random.default_rng()
    while True:
        for pipeline in pipelines:
            *views, labels = pipeline.run()
            if workload == "modern":
                views = [to_array(views[0])]
                peer.mix(views[0], random)
            yield views, labels


if __name__ == "__main__":
    measure(load, dali.__version__, to_array, batches_at_once=readers())
