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
FILTERS = ["nearest", "bilinear", "bicubic"]

# Each picture shows the scene and then what these pipelines make of it, each in a later epoch.
PICTURES = {
    "resize": [f"resize(12, 16) | resize(96, 128, {name})" for name in FILTERS],
    "random_fixed_size_crop": ["random_fixed_size_crop(64, 64)"] * 6,
    "center_crop": ["center_crop(64, 64)", "center_resized_crop(96, 96)"],
    "random_resized_crop": ["random_resized_crop(96, 96)"] * 5,
    "random_flip": ["random_flip(1)", "random_flip(1, vertical)"],
    "pad": [f"pad(24, mode={mode}) | resize(96)" for mode in MODES],
    "random_2d_rotation": ["random_2d_rotation(0.6, bilinear)"] * 4,
    "color_jitter": ["color_jitter(0.4, 0.4, 0.4, 0.1)"] * 4,
    "grayscale": ["grayscale(3)"],
    "gaussian_blur": [f"gaussian_blur(13, {sigma})" for sigma in [0.5, 1, 2, 4]],
    "random_erasing": ["random_erasing(1)"] * 2 + ["random_erasing(1, noise=true)"] * 2,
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


def transform(program: Path, data: Path, pipeline: str, epoch: int) -> Image.Image:
    with tempfile.TemporaryDirectory() as out:
        flags = ["--out", out, "--pipeline", pipeline, "--epochs", str(epoch + 1)]
        subprocess.run([program, "export", data, *flags], check=True, capture_output=True)
        pixels = np.load(Path(out) / "features.npy")[epoch * len(list(data.iterdir()))]
    return Image.fromarray(pixels.transpose(1, 2, 0))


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
        data = Path(folder)
        scene.save(data / "mill.png")
        for name, pipelines in PICTURES.items():
            results = [transform(program, data, text, i) for i, text in enumerate(pipelines)]
            save_strip([scene, *results], out / f"{name}.png")
        # Each is mixed with the one before it, so the first shows a part of the second.
        scene.transpose(Image.ROTATE_180).convert("L").save(data / "other.png")
        for name, pipeline in MIXES.items():
            results = [transform(program, data, pipeline, epoch) for epoch in range(4)]
            save_strip([scene, *results], out / f"{name}.png")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--headrace", type=Path, default=ROOT / "build/bin/headrace")
    parser.add_argument("--out", type=Path, default=ROOT / "docs/images/transformers")
    arguments = parser.parse_args()
    draw_pictures(arguments.headrace, arguments.out)
