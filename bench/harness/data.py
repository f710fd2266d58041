"""Makes data sets of any size from a folder of photographs, and keeps them for later runs."""

import hashlib
import io
import math
import random
import shutil
import sys
import tarfile
import time
from collections.abc import Callable
from pathlib import Path

from harness.programs import ROOT, BenchmarkError, export, output_of, pack
from harness.report import note

SHARD_EXAMPLES = 512


def find_jpegs(folder: Path) -> list[Path]:
    """In a fixed shuffled order, so that the first few are a fair sample."""
    files = sorted(file for file in folder.rglob("*") if file.suffix.lower() in (".jpg", ".jpeg"))
    if not files:
        raise BenchmarkError(f"{folder}: expected a folder of JPEG files, and found none")
    random.Random(0).shuffle(files)
    return files


def name_of(number: int) -> str:
    """Kaggle's flat layout, with labels that mean nothing."""
    return f"{('even', 'odd')[number % 2]}.{number}.jpg"


def made_once(path: Path, make: Callable[[Path], object]) -> Path:
    """An interrupted `make` leaves nothing that a later run would take for the whole."""
    if not path.exists():
        note(f"making {path}")
        workshop = path.with_name("unfinished")
        shutil.rmtree(workshop, ignore_errors=True)
        workshop.mkdir(parents=True)
        make(workshop / path.name)
        (workshop / path.name).rename(path)
        workshop.rmdir()
    return path


def seconds_to_make(path: Path, make: Callable[[Path], object], again: bool) -> float:
    """As `made_once`, and keeps the time beside the file."""
    record = path.with_name(f"{path.name}.seconds")
    if again or not record.exists():
        path.unlink(missing_ok=True)

    def timed(to: Path) -> None:
        start = time.perf_counter()
        make(to)
        record.write_text(f"{time.perf_counter() - start}\n")

    made_once(path, timed)
    return float(record.read_text())


class DataSets:
    def __init__(self, photographs: Path, scratch: Path) -> None:
        self._photographs = photographs
        self._jpegs = find_jpegs(photographs.resolve())
        listing = repr([(str(file), file.stat().st_size) for file in self._jpegs])
        self.folder = scratch.resolve() / hashlib.sha256(listing.encode()).hexdigest()[:8]

    def copies(self, examples: int) -> Path:
        """A folder in which each example is a file of its own."""

        def make(folder: Path) -> None:
            folder.mkdir()
            for number in range(examples):
                shutil.copyfile(self._jpegs[number % len(self._jpegs)], folder / name_of(number))

        return made_once(self.folder / f"copies-{examples}", make)

    def links(self, examples: int, distinct: int) -> Path:
        """A folder of hard links to `distinct` files."""
        originals = self.copies(distinct)

        def make(folder: Path) -> None:
            folder.mkdir()
            for number in range(examples):
                (folder / name_of(number)).hardlink_to(originals / name_of(number % distinct))

        return made_once(self.folder / f"links-{examples}-to-{distinct}", make)

    def class_folders(self, examples: int) -> Path:
        """The copies again, in a folder for each class, as torchvision wants them."""
        originals = self.copies(examples)

        def make(folder: Path) -> None:
            for file in originals.iterdir():
                own = folder / file.name.partition(".")[0]
                own.mkdir(parents=True, exist_ok=True)
                (own / file.name).hardlink_to(file)

        return made_once(self.folder / f"classes-{examples}", make)

    def shards(self, examples: int) -> Path:
        """A folder of WebDataset's tar files, with labels that mean nothing."""

        def write_shard(path: Path, numbers: range) -> None:
            with tarfile.open(path, "w", format=tarfile.USTAR_FORMAT) as shard:
                for number in numbers:
                    jpeg = self._jpegs[number % len(self._jpegs)].read_bytes()
                    for field, content in {"jpg": jpeg, "cls": b"%d" % (number % 2)}.items():
                        member = tarfile.TarInfo(f"{number:08}.{field}")
                        member.size = len(content)
                        shard.addfile(member, io.BytesIO(content))

        def make(folder: Path) -> None:
            folder.mkdir()
            for shard, first in enumerate(range(0, examples, SHARD_EXAMPLES)):
                numbers = range(first, min(first + SHARD_EXAMPLES, examples))
                write_shard(folder / f"train-{shard:04}.tar", numbers)

        return made_once(self.folder / f"shards-{examples}", make)

    def table(self, rows: int) -> Path:
        """A CSV file of six numbers, two columns of words and a label."""

        def make(path: Path) -> None:
            draw = random.Random(0)
            with path.open("w") as out:
                print("a,b,c,d,e,f,color,town,label", file=out)
                for _ in range(rows):
                    numbers = ",".join(f"{draw.random():.4f}" for _ in range(6))
                    color = draw.choice(["red", "green", "blue"])
                    label = draw.choice(["yes", "no"])
                    print(f"{numbers},{color},town{draw.randrange(40)},{label}", file=out)

        return made_once(self.folder / f"table-{rows}.csv", make)

    def fuel_hdf5(self, examples: int) -> Path:
        command = (sys.executable, ROOT / "bench/make_fuel_hdf5.py", self.copies(examples))
        return made_once(self.folder / f"fuel-{examples}.hdf5", lambda to: output_of(*command, to))

    def crops(self, name: str, pipeline: str, examples: int) -> Path:
        """NumPy files of at least so many, shuffled, with the photographs' own labels if any."""
        epochs = math.ceil(examples / len(self._jpegs))
        shards = max(1, len(self._jpegs) // examples)
        flags = ("--shuffle", f"--epochs={epochs}", f"--shard=0/{shards}")
        path = self.folder / f"{name}-{examples}"
        return made_once(path, lambda to: export(self._photographs, pipeline, to, *flags))

    def pack_of(self, data: Path) -> Path:
        return made_once(self.folder / f"{data.stem}.hrp", lambda to: pack(data, to))
