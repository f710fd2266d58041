"""The workloads on images in PyTorch, with fused optimizers. DATA is a folder of NumPy's files.

WAY is eager, onednn in place of the default BLAS, or compiled.
"""

import ctypes
import itertools
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from peer import BATCH_SIZE, report, timed_rate
from torch_mixer import Mixer

HIDDEN_WIDTHS = {"photo-mlp": [512, 256], "fashion-mlp": [256, 128]}


def keep_freed_memory() -> None:
    """By default glibc gives a step's buffers back to the kernel, and faults them in again."""
    trim_threshold, most_mappings = -1, -4  # M_TRIM_THRESHOLD and M_MMAP_MAX
    libc = ctypes.CDLL(None)
    libc.mallopt(trim_threshold, 1 << 30)
    libc.mallopt(most_mappings, 0)


def mlp(widths: list[int]) -> Any:
    network = torch.nn.Sequential()
    for inputs, outputs in itertools.pairwise(widths):
        if len(network) > 0:
            network.append(torch.nn.ReLU())
        network.append(torch.nn.Linear(inputs, outputs))
    return network


def loss_function(network: Any, way: str) -> Any:
    def loss(features: Any, targets: Any) -> Any:
        logits = network(features.to_mkldnn()).to_dense() if way == "onednn" else network(features)
        return torch.nn.functional.cross_entropy(logits, targets)

    return torch.compile(loss, fullgraph=True, dynamic=False) if way == "compiled" else loss


def steps(
    loss: Callable[[Any, Any], Any], optimizer: Any, pixels: Any, labels: Any
) -> Iterator[int]:
    batches = list(zip(pixels.split(BATCH_SIZE), labels.split(BATCH_SIZE), strict=True))
    for features, targets in itertools.cycle(batches[: len(labels) // BATCH_SIZE]):
        loss(features, targets).backward()
        optimizer.step()
        optimizer.zero_grad()
        yield BATCH_SIZE


def main(workload: str, data: str, way: str) -> None:
    torch.set_flush_denormal(True)
    pixels = torch.from_numpy(np.load(f"{data}/features.npy")).clone()
    labels = torch.from_numpy(np.load(f"{data}/targets.npy"))
    keep_freed_memory()
    classes = int(labels.max()) + 1
    if workload == "mixer":
        network = Mixer(classes)
        optimizer = torch.optim.AdamW(network.parameters(), fused=True)
    else:
        network = mlp([pixels.shape[1], *HIDDEN_WIDTHS[workload], classes])
        optimizer = torch.optim.Adam(network.parameters(), fused=True)
    rate = timed_rate(steps(loss_function(network, way), optimizer, pixels, labels))
    remarks = []
    if workload in HIDDEN_WIDTHS:
        live = (network[0](pixels[:BATCH_SIZE]) > 0).any(dim=0).float().mean()
        remarks.append(f"{live:.0%} of the first layer's units are live")
    report(rate, torch.__version__, *remarks)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], sys.argv[5])
