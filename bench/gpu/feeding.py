"""Times a torchvision script with each loader: alone on more and more cores, and feeding ResNets.

usage: python3 feeding.py DEVICE [PHOTOS]
"""

import itertools
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import headrace.torch
import torch
from photographs import copy_photographs, print_row
from torchvision import datasets, models, transforms

BATCH_SIZE, EXAMPLES_A_WORKER, SECONDS = 128, 2048, 3
CORES = len(os.sched_getaffinity(0))
RECIPE = transforms.Compose(
    [
        transforms.RandomResizedCrop(224),
        transforms.RandomHorizontalFlip(),
        transforms.ToTensor(),
        transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
    ]
)


def rate(batches: Iterable[Any], step: Callable[..., object], wave: int = 1) -> float:
    """Examples a second, epoch after epoch. PyTorch's workers deliver a wave of batches at once."""
    endless = itertools.chain.from_iterable(itertools.repeat(batches))

    def take_wave() -> None:
        for batch in itertools.islice(endless, wave):
            step(*batch)
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()

    # What a loader prepares while the first steps warm up is used up off the clock.
    for _ in range(3):
        take_wave()
    start, waves = time.perf_counter(), 0
    while time.perf_counter() - start < SECONDS:
        take_wave()
        waves += 1
    return waves * wave * BATCH_SIZE / (time.perf_counter() - start)


def do_nothing(*_: object) -> None:
    pass


def first_epoch(loader: Any) -> float:
    start = time.perf_counter()
    return sum(len(labels) for _, labels in loader) / (time.perf_counter() - start)


def loaders(data: Any, workers: int, **options: Any) -> list[Any]:
    """Headrace's and PyTorch's, with the same arguments."""
    options |= {"shuffle": True, "num_workers": workers, "persistent_workers": True}
    kinds = (headrace.torch.DataLoader, torch.utils.data.DataLoader)
    return [kind(data, BATCH_SIZE, **options) for kind in kinds]


def scale(data: Any) -> None:
    print_row("Workers", "Headrace's first epoch", "Later epochs", "PyTorch", "Ratio")
    for workers in sorted({2**power for power in range(CORES.bit_length())} | {CORES}):
        part = torch.utils.data.Subset(data, range(workers * EXAMPLES_A_WORKER))
        ours, theirs = loaders(part, workers)
        rates = [first_epoch(ours), *(rate(each, do_nothing, workers) for each in (ours, theirs))]
        print_row(workers, *(f"{each:,.0f}" for each in rates), f"{rates[1] / rates[2]:.2f}")


def training_step(name: str, device: str) -> Callable[[Any, Any], None]:
    network = models.get_model(name).to(device, memory_format=torch.channels_last)
    optimizer = torch.optim.SGD(network.parameters(), 0.01, 0.9, fused=True)

    def step(images: Any, labels: Any) -> None:
        images = images.to(device, non_blocking=True).contiguous(memory_format=torch.channels_last)
        with torch.autocast(device, torch.bfloat16):
            scores = network(images)
        torch.nn.functional.cross_entropy(scores, labels.to(device, non_blocking=True)).backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def feed(data: Any, device: str) -> None:
    print_row("Training", "A batch on the GPU", "Headrace", "With device=", "PyTorch")
    ours, theirs = loaders(data, CORES, pin_memory=True)
    ahead = headrace.torch.DataLoader(data, BATCH_SIZE, True, pin_memory=True, device=device)
    ready = [[tensor.to(device) for tensor in next(iter(ours))]]
    for name in ("resnet18", "resnet50"):
        step = training_step(name, device)
        rates = [rate(each, step, CORES) for each in (ready, ours, ahead, theirs)]
        print_row(name, *(f"{each:,.0f}" for each in rates))


def main(device: str, source: str | None = None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        photos = copy_photographs(source, Path(scratch), CORES * EXAMPLES_A_WORKER)
        data = datasets.ImageFolder(photos, RECIPE)
        scale(data)
        if device != "cpu":
            feed(data, device)


if __name__ == "__main__":
    main(*sys.argv[1:])
