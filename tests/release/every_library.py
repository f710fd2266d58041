"""A user's program that needs each library of the wheel, and prints what it saw as JSON.

usage: python every_library.py DATA [URL...]
"""

import hashlib
import json
import re
import subprocess
import sys
from pathlib import Path

import headrace as hr

PIPELINE = (
    "random_resized_crop(24,24) | random_flip | color_jitter(0.4,0.4,0.4,0.1) | median_blur(3)"
)


def digest(data):
    """Of two epochs, since the second decodes from the places that the first has noted."""
    stream = hr.DataStream(hr.open(data), hr.ShuffledScheme(4), seed=1) | PIPELINE
    loader = hr.Loader(stream)
    batches = [array.tobytes() for _ in range(2) for batch in loader for array in batch.values()]
    return hashlib.sha256(b"".join(batches)).hexdigest()


def read_everything(data):
    names = ["pets", "formats", "pets.hdf5", "pets.zip"]
    return json.dumps([digest(data / name) for name in names])


def error_of(data, step):
    """It is thrown on one of oneTBB's workers, and made Python's by nanobind's back end."""
    try:
        list(hr.Loader(hr.DataStream(hr.open(data), hr.SequentialScheme(4)) | step))
    except Exception as error:
        return error
    return None


def main():
    data = Path(sys.argv[1])
    first = hr.open(data / "pets").key(0)
    assert first in str(error_of(data / "pets", "center_crop(900,900)"))
    assert isinstance(error_of(data / "pets", hr.Mapping(lambda _: 1 / 0)), ZeroDivisionError)
    command = [sys.executable, "-m", "headrace", "inspect"]
    for name in ["formats", "pets.hdf5", "latin.csv"]:
        subprocess.run([*command, data / name], check=True, stdout=subprocess.PIPE)
    seen = {"local": read_everything(data), "remote": [digest(url) for url in sys.argv[2:]]}
    mapped = re.findall(r"/.*\.so.*", Path("/proc/self/maps").read_text())
    print(json.dumps(seen | {"libraries": sorted(set(mapped))}))


if __name__ == "__main__":
    main()
