"""The loading workloads in WebDataset. The data is a file with a shard's address on each line."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

import webdataset
from peer import BATCH_SIZE, WORKERS, Batches, measure, readers
from torch_loader import decode, steps_of

# Each worker's. Headrace's block shuffle mixes 1,024 examples.
SHUFFLE_BUFFER = 1000


def load(workload: str, addresses: Path) -> Batches:
    in_workers, in_consumer = steps_of(workload)

    def prepare(sample: dict[str, Any]) -> tuple[Any, int]:
        return in_workers(decode(sample["jpg"])), int(sample["__key__"])

    shards = addresses.read_text().split()
    samples = webdataset.WebDataset(shards, shardshuffle=len(shards)).shuffle(SHUFFLE_BUFFER)
    loader = webdataset.WebLoader(
        samples.map(prepare).batched(BATCH_SIZE, partial=False),
        batch_size=None,
        num_workers=readers() or WORKERS,
        persistent_workers=True,
    )
    while True:
        for images, labels in loader:
            yield in_consumer(images), labels


if __name__ == "__main__":
    measure(load, version("webdataset"), batches_at_once=readers())
