"""Fails if one of the C++ files given includes a header from a layer that it may not use.

usage: python3 scripts/layers.py FILE...    from the project's root
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

# Each block's folders from the bottom up. A folder may use itself and those before it.
BLOCKS = {
    "src": """
        base/core base/text base/random
        system/machine system/threads system/memory system/files system/remote system/disk_cache
        image image/opencv
        codecs/common codecs/jpeg codecs
        stream stream/table
        plan/cache plan plan/batches
        profile profile/report
        loader/state loader loader/feeds
    """,
    "datasets": """
        common containers text
        cifar custom folder fuel fuel/library idx annotated list numpy pack archive table
        arrow parquet
        .
    """,
    "transformers": "common geometry color values batch table compose policies .",
    "tools": "inspect pack",
    "training": """
        math math/optimizers
        backend backend/cpu backend/cuda/kernels backend/cuda backend/cuda/absent
        backend/cuda/nvidia backend/check backend/devices
        model/graph model model/layers model/ready_made
        execution execution/stages execution/distributed
        run run/checkpoint run/saved run/loop
    """,
}

# The other blocks that each may use. All may use the public headers.
USES: dict[str, list[str]] = {
    "src": [],
    "datasets": ["src"],
    "transformers": ["src"],
    "tools": ["src", "datasets"],
    "training": ["src"],
    "include": [],
    "cli": [],
    "python": [],
    "examples": [],
}

# Folders that may not look into one that is below them.
HIDDEN = {"src/stream": "src/codecs/jpeg", "src/stream/table": "src/codecs/jpeg"}

HEIGHTS = {
    str(PurePosixPath(block, folder)): height
    for block, folders in BLOCKS.items()
    for height, folder in enumerate(folders.split())
}


def may_use(user: PurePosixPath, used: PurePosixPath) -> bool:
    if HIDDEN.get(str(user)) == str(used):
        return False
    if user.parts[0] != used.parts[0]:
        return used.parts[0] in USES[user.parts[0]]
    return str(used) not in HEIGHTS or HEIGHTS[str(used)] <= HEIGHTS[str(user)]


def findings(name: str, source: str) -> Iterator[str]:
    folder = PurePosixPath(name).parent
    block = PurePosixPath(name).parts[0]
    if block not in USES:
        return
    if block in BLOCKS and str(folder) not in HEIGHTS:
        yield f"{name}: {folder} is in no layer; give it its place in scripts/layers.py"
        return
    for header in re.findall(r'^#include ["<](.*)[">]', source, re.MULTILINE):
        path = PurePosixPath(header)
        if ".." in path.parts:
            yield f"{name}: include {header} by its path from the project's root"
        elif path.parts[0] in USES and not may_use(folder, path.parent):
            yield f"{name}: {folder} may not use {header}"


def main() -> int:
    found = [
        line for name in sys.argv[1:] for line in findings(name, Path(name).read_text("utf-8"))
    ]
    for line in found:
        print(line)
    return int(bool(found))


if __name__ == "__main__":
    sys.exit(main())
