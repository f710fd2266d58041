"""Small data in the forms that `headrace.fuel` finds."""

import h5py
import numpy as np
from PIL import Image

SPLIT_ROW = [
    ("split", "S8"),
    ("source", "S16"),
    ("start", np.int64),
    ("stop", np.int64),
    ("indices", h5py.ref_dtype),
    ("available", bool),
    ("comment", "S1"),
]


def pet(number):
    """A picture whose red is 8 times its number, and whose green and blue are its place.

    The even ones are cats.
    """
    image = np.empty((3, 24 + 8 * (number % 3), 48 - 8 * (number % 4)), np.uint8)
    image[0] = 8 * number
    image[1:] = np.indices(image.shape[1:])
    return image


def write_kaggle_folder(folder, count):
    for split in ["train", "test1"]:
        (folder / split).mkdir(parents=True)
    for number in range(count):
        image = Image.fromarray(pet(number).transpose(1, 2, 0))
        name = f"{['cat', 'dog'][number % 2]}.{number}.jpg"
        image.save(folder / "train" / name, quality=100, subsampling=0)
        if 1 <= number <= 11:
            image.save(folder / "test1" / f"{number}.jpg", quality=100, subsampling=0)


def write_hdf5(path, sources, splits):
    """A list is a source of variable length. `splits` has a start, a stop and sources for each."""
    with h5py.File(path, "w") as file:
        for name, rows in sources.items():
            if not isinstance(rows, list):
                file[name] = rows
                continue
            source = file.create_dataset(name, len(rows), h5py.vlen_dtype(rows[0].dtype))
            for index, row in enumerate(rows):
                source[index] = row.ravel()
            if rows[0].ndim > 1:
                shapes = file.create_dataset(f"{name}_shapes", data=[row.shape for row in rows])
                shapes.make_scale("shapes")
                source.dims[0].attach_scale(shapes)
        table = [
            (split, name, start, stop, h5py.Reference(), name in available, ".")
            for split, (start, stop, available) in splits.items()
            for name in sources
        ]
        file.attrs["split"] = np.array(table, SPLIT_ROW)


def write_dogs_vs_cats(path, count):
    sources = {
        "image_features": [pet(number) for number in [*range(count), *range(1, 12)]],
        "targets": (np.arange(count + 11) % 2).astype(np.uint8).reshape(-1, 1),
    }
    splits = {"train": (0, count, sources), "test": (count, count + 11, ["image_features"])}
    write_hdf5(path, sources, splits)
