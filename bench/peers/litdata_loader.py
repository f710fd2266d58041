"""The loading workloads in LitData. The data is the s3:// address of what litdata_pack.py wrote."""

import os
import tempfile
from typing import Any

import litdata
from litdata.streaming import downloader
from peer import BATCH_SIZE, WORKERS, Batches, measure, readers
from torch_loader import decode, steps_of

# Its quick downloader takes only https://, and has no public option for a server on loopback.
downloader._OBSTORE_CLIENT_OPTIONS["allow_http"] = True


def load(workload: str, address: str) -> Batches:
    in_workers, in_consumer = steps_of(workload)

    def prepare(sample: dict[str, Any]) -> tuple[Any, int]:
        return in_workers(decode(sample["jpeg"])), sample["number"]

    # It reads only what it has copied to a folder. A new one holds nothing from an earlier turn.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as copies:
        dataset = litdata.StreamingDataset(
            address,
            cache_dir=copies,
            shuffle=True,
            drop_last=True,
            transform=prepare,
            max_cache_size="20GB",
            storage_options={"endpoint_url": os.environ["AWS_ENDPOINT_URL"]},
        )
        workers = readers() or WORKERS
        loader = litdata.StreamingDataLoader(dataset, batch_size=BATCH_SIZE, num_workers=workers)
        while True:
            for images, labels in loader:
                yield in_consumer(images), labels


if __name__ == "__main__":
    measure(load, litdata.__version__, batches_at_once=readers())
