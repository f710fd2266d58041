"""The MLP workloads in PyTorch, with fused Adam, on its default BLAS or on oneDNN.

A WORKLOAD that is a path names the NumPy files on which to train mlp's model.
"""

import itertools
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from peer import BATCH_SIZE, report, timed_rate

WIDTHS = {"mlp": [3072, 512, 256, 2], "small-mlp": [784, 256, 128, 10]}


def widths_and_data(workload: str) -> tuple[list[int], Any, Any]:
    if widths := WIDTHS.get(workload):
        return widths, torch.rand(8192, widths[0]), torch.randint(widths[-1], (8192,))
    pixels, labels = (np.load(f"{workload}/{source}.npy") for source in ("features", "targets"))
    return [*WIDTHS["mlp"][:-1], int(labels.max()) + 1], torch.tensor(pixels), torch.tensor(labels)


def mlp(widths: list[int]) -> Any:
    network = torch.nn.Sequential()
    for inputs, outputs in itertools.pairwise(widths):
        if len(network) > 0:
            network.append(torch.nn.ReLU())
        network.append(torch.nn.Linear(inputs, outputs))
    return network


def steps(network: Any, pixels: Any, labels: Any, on_onednn: bool) -> Iterator[int]:
    adam = torch.optim.Adam(network.parameters(), fused=True)
    batches = list(zip(pixels.split(BATCH_SIZE), labels.split(BATCH_SIZE), strict=True))
    for features, targets in itertools.cycle(batches[: len(labels) // BATCH_SIZE]):
        logits = network(features.to_mkldnn()).to_dense() if on_onednn else network(features)
        torch.nn.functional.cross_entropy(logits, targets).backward()
        adam.step()
        adam.zero_grad()
        yield BATCH_SIZE


def main(workload: str, back_end: str) -> None:
    torch.set_flush_denormal(True)
    widths, pixels, labels = widths_and_data(workload)
    network = mlp(widths)
    rate = timed_rate(steps(network, pixels, labels, on_onednn=back_end == "onednn"))
    live = (network[0](pixels[:BATCH_SIZE]) > 0).any(dim=0).float().mean()
    report(rate, torch.__version__, f"{live:.0%} of the first layer's units are live")


if __name__ == "__main__":
    main(*sys.argv[1:3])
