"""Times whole trainings beside PyTorch's, and the loader on more and more of the host's cores.

usage: python3 whole_runs.py HEADRACE DEVICE EPOCHS [PHOTOS]

PHOTOS is a folder of JPEGs with names like Kaggle's cat.0.jpg. Without it, 2,000 are drawn.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

BATCH_SIZE = 128
CORES = len(os.sched_getaffinity(0))
TO_FEATURES = "scale_and_shift(2/255, -1) | flatten"
IMAGENET = "random_resized_crop(224, 224) | random_flip | scale_and_shift(1/255, 0)"


def draw_photographs(folder: Path, count: int) -> None:
    """Smooth colours with some grain, of the size and about the bytes of Kaggle's."""
    folder.mkdir()
    rng = np.random.default_rng(1)
    grain = rng.integers(0, 16, (375, 500, 3), np.uint8)
    for number in range(count):
        colours = rng.integers(0, 220, (12, 16, 3), np.uint8) + np.uint8(number % 2 * 16)
        smooth = np.asarray(Image.fromarray(colours).resize((500, 375)))
        Image.fromarray(smooth + grain).save(folder / f"{['cat', 'dog'][number % 2]}.{number}.jpg")


class Thumbnails(torch.utils.data.Dataset):  # type: ignore[misc]
    def __init__(self, folder: Path) -> None:
        self.files = sorted(folder.glob("*.jpg"))

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: int) -> tuple[Any, int]:
        with Image.open(self.files[index]) as image:
            pixels = np.array(image.convert("RGB").resize((32, 32), Image.BILINEAR))
        return torch.from_numpy(pixels), int(self.files[index].name.startswith("dog"))


def train_in_pytorch(epoch: Callable[[], Iterable[Any]], device: str, epochs: int) -> list[Any]:
    """Returns the figures that Headrace reports for each epoch. Batches come as bytes."""
    layers = [torch.nn.Flatten(), torch.nn.Linear(3072, 512), torch.nn.ReLU()]
    layers += [torch.nn.Linear(512, 256), torch.nn.ReLU(), torch.nn.Linear(256, 2)]
    network = torch.nn.Sequential(*layers).to(device)
    adam = torch.optim.Adam(network.parameters(), fused=True)
    figures = []
    for _ in range(epochs):
        start, examples, total = time.perf_counter(), 0, torch.zeros((), device=device)
        for pixels, labels in epoch():
            scores = network(pixels.to(device, non_blocking=True) * (2 / 255) - 1)
            loss = torch.nn.functional.cross_entropy(scores, labels.to(device, non_blocking=True))
            loss.backward()
            adam.step()
            adam.zero_grad()
            total += loss.detach() * len(labels)
            examples += len(labels)
        mean = total.item() / examples
        rate = examples / (time.perf_counter() - start)
        figures.append({"train_loss": mean, "examples_per_second": rate})
    return figures


def report_of(headrace: str, *arguments: object) -> Any:
    line = [headrace, *map(str, arguments), "--json"]
    result = subprocess.run(line, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(result.stderr)
    return json.loads(result.stdout)


def print_row(*cells: str) -> None:
    print("".join(f"{cell:<30}" for cell in cells).rstrip(), flush=True)


def summary(epochs: list[Any]) -> str:
    rate = np.median([epoch["examples_per_second"] for epoch in epochs[1:]])
    return f"{rate:,.0f}, loss {epochs[-1]['train_loss']:.3f}"


def compare_trainings(headrace: str, device: str, epochs: int, photos: Path) -> None:
    def ours(cache: str) -> list[Any]:
        flags = ["--model", "mlp(512,256)", "--optimizer", "adam", "--lr-schedule", "constant"]
        flags += ["--pipeline", f"resize(32, 32) | {TO_FEATURES}", "--cache", cache]
        flags += ["--device", device, "--epochs", str(epochs), "--batch-size", str(BATCH_SIZE)]
        return list(report_of(headrace, "train", photos, *flags)["epochs"])

    loader: Iterable[Any] = torch.utils.data.DataLoader(
        Thumbnails(photos),
        BATCH_SIZE,
        shuffle=True,
        num_workers=CORES,
        persistent_workers=True,
        pin_memory=device != "cpu",
    )
    print("\nmlp(512,256): examples a second, as the median of the epochs after the first")
    print_row("", "Headrace", f"PyTorch {torch.__version__}")
    theirs = train_in_pytorch(lambda: loader, device, epochs)
    print_row("decoding in each epoch", summary(ours("0")), summary(theirs))

    # PyTorch is at its best with all the thumbnails on the device.
    pixels, labels = (torch.cat(parts).to(device) for parts in zip(*loader, strict=True))

    def from_memory() -> Iterable[Any]:
        for rows in torch.randperm(len(labels), device=device).split(BATCH_SIZE):
            yield pixels[rows], labels[rows]

    theirs = train_in_pytorch(from_memory, device, epochs)
    print_row("from memory", summary(ours("1G")), summary(theirs))


def scale_loader(headrace: str, epochs: int, photos: Path) -> None:
    print(f"\n{IMAGENET}: examples a second, after the first epoch")
    print_row("Workers", "Headrace", "Of a linear gain")
    rates = {}
    for workers in sorted({2**power for power in range(CORES.bit_length())} | {CORES}):
        flags = ("--pipeline", IMAGENET, "--workers", workers, "--epochs", epochs)
        later = report_of(headrace, "profile", photos, *flags)["epochs"][1:]
        rate = sum(epoch["examples"] for epoch in later) / sum(epoch["seconds"] for epoch in later)
        rates[workers] = rate
        print_row(str(workers), f"{rate:,.0f}", f"{rate / rates[1] / workers:.0%}")


def main() -> None:
    if len(sys.argv) not in (4, 5) or not sys.argv[3].isdigit() or int(sys.argv[3]) < 2:
        sys.exit(f"{__doc__}EPOCHS must be 2 or more.")
    headrace, device, epochs = sys.argv[1], sys.argv[2], int(sys.argv[3])
    with tempfile.TemporaryDirectory() as folder:
        photos = Path(sys.argv[4]) if len(sys.argv) == 5 else Path(folder, "drawn")
        if len(sys.argv) == 4:
            draw_photographs(photos, 2000)
        compare_trainings(headrace, device, epochs, photos)
        scale_loader(headrace, epochs, photos)


if __name__ == "__main__":
    main()
