"""The loading workloads in mlx-data."""

from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mlx.data
from peer import BATCH_SIZE, WORKERS, Batches, jpegs_in, measure, to_floats


def transformed(workload: str, images: Any) -> Any:
    if workload == "crop32":
        # It has no resize that applies only to small images.
        return images.image_random_crop("image", 32, 32)
    if workload == "resize64":
        return images.image_resize("image", 64, 64)
    windows = images.image_random_area_crop("image", (0.08, 1), (3 / 4, 4 / 3))
    return windows.image_resize("image", 224, 224).image_random_h_flip("image", 0.5)


def load(workload: str, folder: Path) -> Batches:
    files = [{"image": file.encode(), "label": at} for at, file in enumerate(jpegs_in(folder))]
    examples = mlx.data.buffer_from_vector(files)
    while True:
        batches = transformed(workload, examples.shuffle().to_stream().load_image("image"))
        batches = batches.batch(BATCH_SIZE).key_transform("image", partial(to_floats, workload))
        for batch in batches.prefetch(2 * WORKERS, WORKERS):
            yield batch["image"], batch["label"]


if __name__ == "__main__":
    measure(load, version("mlx-data"))
