"""The loading workloads in tf.data."""

from pathlib import Path
from typing import Any

import tensorflow as tf
from peer import BATCH_SIZE, MEAN, STD, WORKERS, Batches, jpegs_in, measure, readers

# The same pixels as the other loaders give.
DCT_METHOD = "INTEGER_ACCURATE"


def decode(jpeg: Any) -> Any:
    return tf.io.decode_jpeg(jpeg, 3, dct_method=DCT_METHOD)


def decode_window(jpeg: Any, corner: Any, size: Any) -> Any:
    return tf.io.decode_and_crop_jpeg(jpeg, tf.concat([corner, size], 0), 3, dct_method=DCT_METHOD)


def crop32(jpeg: Any) -> Any:
    size = tf.io.extract_jpeg_shape(jpeg)[:2]
    if tf.reduce_min(size) >= 256:
        corner = tf.random.uniform([2], 0, 2**30, tf.int32) % (size - 31)
        image = decode_window(jpeg, corner, [32, 32])
    else:
        grown = tf.cast(tf.math.ceil(size * 256 / tf.reduce_min(size)), tf.int32)
        image = tf.image.random_crop(tf.image.resize(decode(jpeg), grown, "nearest"), [32, 32, 3])
    return tf.reshape(tf.cast(image, tf.float32) / 255, [-1])


def resize64(jpeg: Any) -> Any:
    return tf.reshape(tf.image.resize(decode(jpeg), [64, 64], antialias=True) / 255, [-1])


def crop(jpeg: Any) -> Any:
    corner, size, _ = tf.image.sample_distorted_bounding_box(
        tf.io.extract_jpeg_shape(jpeg),
        tf.zeros([1, 0, 4]),
        min_object_covered=0,
        area_range=[0.08, 1],
        max_attempts=10,
        use_image_if_no_bounding_boxes=True,
    )
    image = tf.image.resize(decode_window(jpeg, corner[:2], size[:2]), [224, 224])
    return tf.image.random_flip_left_right(image) / 255


def imagenet(jpeg: Any) -> Any:
    return (crop(jpeg) - MEAN) / STD


def jitter(jpeg: Any) -> Any:
    image = tf.image.random_contrast(crop(jpeg) * tf.random.uniform([], 0.6, 1.4), 0.6, 1.4)
    return (tf.clip_by_value(tf.image.random_saturation(image, 0.6, 1.4), 0, 1) - MEAN) / STD


def load(workload: str, folder: Path) -> Batches:
    transform = {each.__name__: each for each in (crop32, resize64, imagenet, jitter)}[workload]
    files = jpegs_in(folder)
    names = tf.data.Dataset.from_tensor_slices(files).enumerate().shuffle(len(files)).repeat()
    if count := readers():
        # A read blocks a thread of the pool, which by default has only one a core.
        options = tf.data.Options()
        options.threading.private_threadpool_size = count + WORKERS
        jpegs = names.map(lambda label, name: (label, tf.io.read_file(name)), count)
        images = jpegs.map(lambda label, jpeg: (transform(jpeg), label), WORKERS)
        images = images.with_options(options)
    else:
        images = names.map(lambda label, name: (transform(tf.io.read_file(name)), label), WORKERS)
    yield from images.batch(BATCH_SIZE).prefetch(2)


if __name__ == "__main__":
    measure(load, tf.__version__)
