"""Times whole epochs of the trainer beside PyTorch's, on small copies of photographs.

usage: python3 whole_runs.py DEVICE [PHOTOS]
"""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import headrace as hr
import torch
from photographs import copy_photographs, print_row
from torchvision import datasets, transforms

sys.path.append(str(Path(__file__).parents[1] / "peers"))
from torch_mixer import Mixer

BATCH_SIZE, EXAMPLES = 128, 12_800
CORES = len(os.sched_getaffinity(0))


def torch_mlp() -> Any:
    layers = [torch.nn.Flatten(), torch.nn.Linear(3072, 512), torch.nn.ReLU()]
    layers += [torch.nn.Linear(512, 256), torch.nn.ReLU(), torch.nn.Linear(256, 2)]
    return torch.nn.Sequential(*layers)


def median_rate(epoch: Callable[[], object]) -> float:
    """Examples a second in three epochs, after one that warms up and fills any cache."""
    times = []
    for _ in range(4):
        start = time.perf_counter()
        epoch()
        times.append(time.perf_counter() - start)
    return EXAMPLES / statistics.median(times[1:])


def in_pytorch(network: Any, batches: Callable[[], Iterable[Any]], device: str) -> float:
    """The batches come as bytes, and the device scales them."""
    adam = torch.optim.Adam(network.to(device).parameters(), fused=True)

    def epoch() -> float:
        for pixels, labels in batches():
            scores = network(pixels.to(device, non_blocking=True) * (2 / 255) - 1)
            loss = torch.nn.functional.cross_entropy(scores, labels.to(device, non_blocking=True))
            loss.backward()
            adam.step()
            adam.zero_grad()
        return float(loss.item())

    return median_rate(epoch)


def in_headrace(model: str, stream: hr.DataStream, device: str, cache_bytes: int) -> float:
    trainer = hr.Trainer(model, stream.schema, device=device)
    loader = hr.Loader(stream, cache_bytes=cache_bytes)
    return median_rate(lambda: trainer.train_epoch(loader))


def compare(model: str, network: Callable[[], Any], side: int, photos: Path, device: str) -> None:
    def report(data: str, ours: float, theirs: float) -> None:
        print_row(f"{model}, {data}", f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.2f}")

    stream = hr.DataStream(hr.open(photos), hr.ShuffledScheme(BATCH_SIZE))
    stream = stream | hr.Resize(side, side) | hr.ScaleAndShift(2 / 255, -1)
    if model.startswith("mlp"):
        stream = stream | hr.Flatten()
    shrink = transforms.Compose([transforms.Resize((side, side)), transforms.PILToTensor()])
    loader = torch.utils.data.DataLoader(
        datasets.ImageFolder(photos, shrink),
        BATCH_SIZE,
        shuffle=True,
        num_workers=CORES,
        persistent_workers=True,
        pin_memory=device != "cpu",
    )
    theirs = in_pytorch(network(), loader.__iter__, device)
    report("decoding", in_headrace(model, stream, device, 0), theirs)

    # PyTorch is at its best with all the small images on the device.
    pixels, labels = (torch.cat(parts).to(device) for parts in zip(*loader, strict=True))

    def from_memory() -> Iterable[Any]:
        for rows in torch.randperm(len(labels), device=device).split(BATCH_SIZE):
            yield pixels[rows], labels[rows]

    theirs = in_pytorch(network(), from_memory, device)
    report("in memory", in_headrace(model, stream, device, 1 << 30), theirs)


def main(device: str, source: str | None = None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        photos = copy_photographs(source, Path(scratch), EXAMPLES)
        print_row("Examples a second", "Headrace", f"PyTorch {torch.__version__}", "Ratio")
        compare("mlp(512,256)", torch_mlp, 32, photos, device)
        compare("mixer", lambda: Mixer(2), 64, photos, device)


if __name__ == "__main__":
    main(*sys.argv[1:])
