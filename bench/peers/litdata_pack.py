"""Writes the JPEGs of WebDataset's shards, byte for byte, as LitData's chunks.

usage: PYTHON litdata_pack.py SHARDS_FOLDER OUT
"""

import sys
import tarfile
from collections.abc import Iterator
from pathlib import Path

import litdata


def samples_in(shard: str) -> Iterator[dict[str, object]]:
    with tarfile.open(shard) as members:
        for member in members:
            number, field = member.name.split(".")
            if field == "jpg" and (content := members.extractfile(member)):
                yield {"jpeg": content.read(), "number": int(number)}


if __name__ == "__main__":
    folder, out = sys.argv[1:]
    shards = sorted(map(str, Path(folder).glob("*.tar")))
    litdata.optimize(samples_in, shards, output_dir=out, chunk_bytes="64MB", num_workers=1)
