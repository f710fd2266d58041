"""The MLP workloads in PyTorch, with fused Adam, on its default BLAS or on oneDNN."""

import itertools
import sys
from collections.abc import Iterator

import torch
from peer import BATCH_SIZE, measure_batches

WIDTHS = {"mlp": [3072, 512, 256, 2], "small-mlp": [784, 256, 128, 10]}


def steps(widths: list[int], on_onednn: bool) -> Iterator[int]:
    torch.set_flush_denormal(True)
    network = torch.nn.Sequential()
    for inputs, outputs in itertools.pairwise(widths):
        if len(network) > 0:
            network.append(torch.nn.ReLU())
        network.append(torch.nn.Linear(inputs, outputs))
    adam = torch.optim.Adam(network.parameters(), fused=True)

    pixels = torch.rand(64, BATCH_SIZE, widths[0]).unbind()
    labels = torch.randint(widths[-1], (64, BATCH_SIZE)).unbind()
    for features, targets in itertools.cycle(zip(pixels, labels, strict=True)):
        logits = network(features.to_mkldnn()).to_dense() if on_onednn else network(features)
        torch.nn.functional.cross_entropy(logits, targets).backward()
        adam.step()
        adam.zero_grad()
        yield BATCH_SIZE


if __name__ == "__main__":
    measure_batches(steps(WIDTHS[sys.argv[1]], sys.argv[2] == "onednn"), torch.__version__)
