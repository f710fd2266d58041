#!/usr/bin/python3
"""Writes JPEGs named as in `cat.0.jpg` decoded, in the layout of Fuel's dogs_vs_cats.hdf5."""

from argparse import ArgumentParser
from pathlib import Path

import h5py
import numpy as np
from PIL import Image

SPLIT_ROW = [
    ("split", "S5"),
    ("source", "S14"),
    ("start", "i8"),
    ("stop", "i8"),
    ("indices", h5py.ref_dtype),
    ("available", "?"),
    ("comment", "S1"),
]


def write_images(out: h5py.File, files: list[Path]) -> None:
    """Each is a variable-length row of channel-height-width bytes; a scale has the shapes."""
    images = out.create_dataset("image_features", (len(files),), h5py.vlen_dtype(np.uint8))
    shapes = out.create_dataset("image_features_shapes", (len(files), 3), np.int32)
    for row, file in enumerate(files):
        with Image.open(file) as image:
            pixels = np.asarray(image.convert("RGB")).transpose(2, 0, 1)
        images[row] = pixels.ravel()
        shapes[row] = pixels.shape

    out["image_features_shapes_labels"] = np.array([b"channel", b"height", b"width"])
    images.dims[0].label = "batch"
    for name, scale in [("shapes", shapes), ("shape_labels", out["image_features_shapes_labels"])]:
        scale.make_scale(name)
        images.dims[0].attach_scale(scale)


def write_targets(out: h5py.File, files: list[Path]) -> None:
    _, labels = np.unique([file.name.split(".")[0] for file in files], return_inverse=True)
    targets = out.create_dataset("targets", data=labels.reshape(-1, 1), dtype=np.uint8)
    targets.dims[0].label = "batch"
    targets.dims[1].label = "index"


def write_split(out: h5py.File, examples: int) -> None:
    sources = ("image_features", "targets")
    rows = [("train", source, 0, examples, h5py.Reference(), True, ".") for source in sources]
    out.attrs["split"] = np.array(rows, SPLIT_ROW)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("out", type=Path, help="the file to write, which must not exist")
    flags = parser.parse_args()
    files = sorted(flags.folder.glob("*.jpg"))
    if not files:
        parser.error(f"{flags.folder}: expected a folder of .jpg files, and found none")
    with h5py.File(flags.out, "x") as out:
        write_images(out, files)
        write_targets(out, files)
        write_split(out, len(files))


if __name__ == "__main__":
    main()
