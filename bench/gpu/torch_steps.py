"""Times in PyTorch the steps that main.cpp times, and prints the result in the same form.

usage: python3 torch_steps.py DEVICE SECONDS EXAMPLES TABLE_ROWS IDS WIDTH...
"""

import itertools
import sys
import time
from collections.abc import Iterator

import torch


def steps(device: str, examples: int, rows: int, ids: int, widths: list[int]) -> Iterator[None]:
    """Takes a step for each item, on a batch that it copies from the host's pinned memory."""
    on_gpu = device.startswith("cuda")
    network: torch.nn.Module
    optimizer: torch.optim.Optimizer
    if rows > 0:
        (classes,) = widths
        network = torch.nn.EmbeddingBag(rows, classes, mode="sum", sparse=True).to(device)
        optimizer = torch.optim.Adagrad(network.parameters(), lr=0.1)
        inputs = torch.randint(rows, (8, examples, ids))
    else:
        layers = []
        for width, next_width in itertools.pairwise(widths):
            layers += [torch.nn.Linear(width, next_width), torch.nn.ReLU()]
        network = torch.nn.Sequential(*layers[:-1]).to(device)
        optimizer = torch.optim.Adam(network.parameters(), fused=on_gpu)
        inputs = torch.rand(8, examples, widths[0])
    labels = torch.randint(widths[-1], (8, examples))
    if on_gpu:
        inputs, labels = inputs.pin_memory(), labels.pin_memory()

    for batch, targets in itertools.cycle(zip(inputs, labels, strict=True)):
        scores = network(batch.to(device, non_blocking=True))
        torch.nn.functional.cross_entropy(scores, targets.to(device, non_blocking=True)).backward()
        optimizer.step()
        optimizer.zero_grad(set_to_none=True)
        yield


def microseconds_a_step(training: Iterator[None], device: str, seconds: float) -> float:
    start = time.perf_counter()
    count = 0
    while count == 0 or time.perf_counter() - start < seconds:
        next(training)
        count += 1
    if device.startswith("cuda"):
        torch.cuda.synchronize()
    return (time.perf_counter() - start) * 1e6 / count


def main() -> None:
    device, seconds = sys.argv[1], float(sys.argv[2])
    examples, rows, ids, *widths = map(int, sys.argv[3:])
    training = steps(device, examples, rows, ids, widths)
    _, *times = (microseconds_a_step(training, device, seconds) for _ in range(6))
    times.sort()
    print(f"{times[2]:.0f} ({times[0]:.0f}-{times[-1]:.0f})")


if __name__ == "__main__":
    main()
