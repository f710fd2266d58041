"""Makes the tests' pictures, and moves them between Pillow's layout and Headrace's."""

import numpy as np
from PIL import Image


def picture(height, width):
    """Gradients, hard edges and noise, so that a pixel from the wrong place shows."""
    rows, columns, channels = np.indices((height, width, 3))
    noise = np.random.default_rng([height, width]).integers(0, 64, rows.shape)
    values = rows * (3 + channels) + columns * (9 - 2 * channels) + noise
    return Image.fromarray(values.astype(np.uint8))


def channels_first(image):
    return np.asarray(image.convert("RGB")).transpose(2, 0, 1)


def images_by_key(exported):
    """Cuts an export's features into rows, whether they are dense or ragged."""
    rows = exported["features"]
    if (shapes := exported.get("features.shapes")) is not None:
        flat = np.split(rows, np.cumsum(shapes.prod(axis=1))[:-1])
        rows = [values.reshape(shape) for values, shape in zip(flat, shapes, strict=True)]
    return dict(zip(exported["keys"], rows, strict=True))


def write_idx(path, array):
    header = bytes([0, 0, 0x08, array.ndim]) + np.array(array.shape, ">u4").tobytes()
    path.write_bytes(header + array.tobytes())
