import io

import headrace as hr
import numpy as np
from PIL import Image


def picture(seed, mode="RGB", size=(24, 32)):
    pixels = np.random.default_rng(seed).integers(0, 256, (*size, 3), np.uint8)
    return Image.fromarray(pixels).convert(mode)


def encoded(seed, format="PNG", **options):
    file = io.BytesIO()
    picture(seed, **options).save(file, format)
    return file.getvalue()


def planes(image):
    return np.asarray(image.convert("RGB")).transpose(2, 0, 1)


def whole(data):
    """All the examples in one batch, by way of a loader."""
    stream = hr.DataStream(data, hr.SequentialScheme(len(data)))
    with hr.Loader(stream) as loader:
        (batch,) = loader
    return {
        name: [rows[row] for row in range(batch.size)] if isinstance(rows, hr.RaggedArray) else rows
        for name, rows in batch.items()
    }


def assert_alike(found, expected):
    assert found.schema == expected.schema
    np.testing.assert_equal(whole(found), whole(expected))


def sources(data):
    return [str(source) for source in data.schema.sources]


def passed_over(data):
    return [passed.what for passed in hr.account(data).passed_over]
