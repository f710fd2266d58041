#!/usr/bin/python3
"""Draws the pictures of the transformers, by running `headrace export` on a drawn scene."""

import argparse
import math
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

ROOT = Path(__file__).parents[1]
WIDTH, HEIGHT = 128, 96
GAP = 8
MODES = ["constant", "edge", "reflect", "symmetric"]
FILTERS = ["nearest", "bilinear", "bicubic", "lanczos"]
DULL = "color_jitter(contrast=[0.3, 0.3])"
WHEEL = [36, 42, 84, 90]

# Each picture shows the scene and then what these pipelines make of it, each with another seed.
# Its caption is the `picture` in the declaration of the transformer whose name it has.
PICTURES = {
    "resize": [f"resize(12, 16) | resize(96, 128, {name})" for name in FILTERS],
    "random_fixed_size_crop": ["random_fixed_size_crop(64, 64)"] * 6,
    "center_crop": ["center_crop(64, 64)"],
    "center_resized_crop": ["center_resized_crop(96, 96)"],
    "random_resized_crop": ["random_resized_crop(96, 96)"] * 5,
    "random_flip": ["random_flip(1)", "random_flip(1, vertical)"],
    "pad": [f"pad(24, mode={mode}) | resize(96)" for mode in MODES],
    "random_2d_rotation": ["random_2d_rotation(0.6, bilinear)"] * 4,
    "color_jitter": ["color_jitter(0.4, 0.4, 0.4, 0.1)"] * 4,
    "grayscale": ["grayscale(3)"],
    "gaussian_blur": [f"gaussian_blur(13, {sigma})" for sigma in [0.5, 1, 2, 4]],
    "random_erasing": ["random_erasing(1)"] * 2 + ["random_erasing(1, noise=true)"] * 2,
    "resize_longest_side": ["resize_longest_side(96)", "resize_longest_side(48)"],
    "random_resize": ["random_resize(32, 96)"] * 4,
    "scale_jitter": ["scale_jitter(96, 96, [0.3, 1.3])"] * 4,
    "pad_to_size": ["resize(60, 80) | pad_to_size(96, 96, center)"],
    "pad_if_smaller": ["resize(60, 80) | pad_if_smaller(96, 40)"],
    "pad_to_multiple": ["resize(60, 80) | pad_to_multiple(32)"],
    "random_zoom_out": ["random_zoom_out(1) | resize(96)"] * 4,
    "random_iou_crop": ["random_iou_crop(overlaps=[0.1, 0.3])"] * 5,
    "five_crop": ["five_crop(64, 64)"],
    "ten_crop": ["ten_crop(48, 48)"],
    "random_affine": ["random_affine(20, 0.1, [0.7, 1.2], 20, resample=bilinear)"] * 4,
    "random_perspective": ["random_perspective(probability=1)"] * 4,
    "elastic_distortion": ["elastic_distortion(60, 6)"] * 4,
    "grid_distortion": ["grid_distortion(4, 0.5)"] * 4,
    "solarize": [f"solarize({threshold})" for threshold in [224, 128, 64]],
    "posterize": [f"posterize({bits})" for bits in [3, 2, 1]],
    "equalize": [DULL, f"{DULL} | equalize"],
    "autocontrast": [DULL, f"{DULL} | autocontrast"],
    "clahe": [DULL, f"{DULL} | clahe(8, 4)"],
    "invert": ["invert"],
    "sharpness": [f"sharpness({factor})" for factor in [0, 3, 8]],
    "shuffle_channels": ["shuffle_channels"] * 4,
    "median_blur": [f"median_blur({side})" for side in [3, 7, 13]],
    "motion_blur": ["motion_blur(11)"] * 4,
    "trivial_augment": ["trivial_augment(bilinear)"] * 5,
    "rand_augment": ['rand_augment("rand-m9-mstd0.5-inc1-p1")'] * 5,
    "auto_augment": ["auto_augment"] * 5,
    "aug_mix": ["aug_mix(7)"] * 5,
}
MIXES = {
    "mixup": "resize(96, 128) | cast(float32) | mixup | cast(uint8)",
    "cut_mix": "resize(96, 128) | cut_mix",
}


def draw_mill() -> Image.Image:
    """A water mill, drawn at four times the size so that its edges come out smooth."""
    scene = Image.new("RGB", (4 * WIDTH, 4 * HEIGHT), "#a9d8f5")
    pen = ImageDraw.Draw(scene)
    pen.ellipse((40, 30, 120, 110), "#ffd23f")
    pen.ellipse((-200, 170, 300, 520), "#6cb65a")
    pen.ellipse((150, 200, 700, 560), "#3f9648")
    pen.rectangle((290, 150, 470, 320), "#f3e3c3")
    pen.polygon([(270, 150), (380, 55), (490, 150)], "#c8402f")
    pen.rectangle((400, 235, 445, 320), "#27508f")
    for left in [330, 400]:
        pen.rectangle((left, 170, left + 40, 210), "#ffffff", "#4a3120", 6)
    pen.rectangle((0, 152, 215, 172), "#2f7fd6")
    pen.rectangle((0, 172, 205, 182), "#4a3120")
    pen.rectangle((60, 182, 72, 330), "#4a3120")
    pen.ellipse((160, 185, 320, 345), outline="#6b4226", width=12)
    for spoke in range(12):
        angle = spoke * math.pi / 6
        pen.line((240, 265, 240 + 92 * math.cos(angle), 265 + 92 * math.sin(angle)), "#6b4226", 7)
    pen.rectangle((0, 325, 512, 384), "#2f7fd6")
    return scene.reduce(4)


def transform(program: Path, data: Path, pipeline: str, seed: int) -> list[Image.Image]:
    """Each view of the first example."""
    with tempfile.TemporaryDirectory() as out:
        flags = ["--out", out, "--pipeline", pipeline, "--seed", str(seed), "--batch-size", "2"]
        subprocess.run([program, "export", data, *flags], check=True, capture_output=True)
        views = []
        for path in sorted(Path(out).glob("features*.npy")):
            shapes = path.with_name(f"{path.stem}_shapes.npy")
            if path.stem.endswith("_shapes"):
                continue
            values = np.load(path)
            pixels = values.reshape(np.load(shapes)[0]) if shapes.exists() else values[0]
            views.append(Image.fromarray(pixels.transpose(1, 2, 0)))
    return views


def results_of(program: Path, data: Path, pipelines: list[str]) -> list[Image.Image]:
    return [
        view for seed, text in enumerate(pipelines) for view in transform(program, data, text, seed)
    ]


def side_by_side(images: list[Image.Image]) -> Image.Image:
    strip = Image.new("RGB", (sum(image.width + GAP for image in images) - GAP, HEIGHT), "white")
    left = 0
    for image in images:
        strip.paste(image, (left, (HEIGHT - image.height) // 2))
        left += image.width + GAP
    return strip


def save_strip(images: list[Image.Image], path: Path) -> None:
    side_by_side(images).quantize(256, Image.MAXCOVERAGE, kmeans=1).save(path, optimize=True)


def draw_pictures(program: Path, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    scene = draw_mill()
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder) / "scenes.npz"
        np.savez(data, features=np.asarray(scene)[None], boxes=np.array([[WHEEL]], np.float32))
        for name, pipelines in PICTURES.items():
            alone = [
                text if "iou" in text else f"filter_sources(features) | {text}"
                for text in pipelines
            ]
            save_strip([scene, *results_of(program, data, alone)], out / f"{name}.png")
        # Each is mixed with the one before it, so the first shows a part of the second.
        other = scene.transpose(Image.ROTATE_180).convert("L").convert("RGB")
        np.savez(data, features=np.stack([np.asarray(scene), np.asarray(other)]))
        for name, pipeline in MIXES.items():
            save_strip([scene, *results_of(program, data, [pipeline] * 4)], out / f"{name}.png")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--headrace", type=Path, default=ROOT / "build/bin/headrace")
    parser.add_argument("--out", type=Path, default=ROOT / "docs/images/transformers")
    arguments = parser.parse_args()
    draw_pictures(arguments.headrace, arguments.out)
