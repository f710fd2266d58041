"""The imagenet workload on TurboLoader's fused path, which reads one tar file."""

import itertools
from pathlib import Path

import numpy as np
import turboloader
from peer import BATCH_SIZE, WORKERS, Batches, measure


def load(_workload: str, archive: Path) -> Batches:
    loader = turboloader.DataLoader(
        str(archive),
        batch_size=BATCH_SIZE,
        num_workers=WORKERS,
        shuffle=True,
        drop_last=True,
        image_size=224,
        output_format="pytorch",
        transform=turboloader.ImageNetNormalize(),
        train_aug=True,
    )
    for epoch in itertools.count():
        loader.set_epoch(epoch)
        for images, about in loader:
            yield images, np.asarray(about["indices"])


if __name__ == "__main__":
    measure(load, turboloader.__version__)
