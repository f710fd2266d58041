"""resize64 from tf.data's cache. To start quickly, it fills that with thumbnails already made."""

from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from peer import BATCH_SIZE, WORKERS, Batches, measure


def scale(labels: Any, images: Any) -> tuple[Any, Any]:
    return tf.cast(images, tf.float32) * (1 / 255), labels


def load(_workload: str, folder: Path) -> Batches:
    file = folder / "features.npy"
    layout = np.load(file, mmap_mode="r")
    records = tf.data.FixedLengthRecordDataset(str(file), layout[0].size, layout.offset)
    thumbnails = records.map(lambda record: tf.io.decode_raw(record, tf.uint8)).enumerate().cache()
    batches = thumbnails.shuffle(len(layout)).repeat().batch(BATCH_SIZE)
    yield from batches.map(scale, WORKERS).prefetch(2)


if __name__ == "__main__":
    measure(load, tf.__version__)
