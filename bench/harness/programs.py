"""Runs Headrace's programs, each time in a fresh process."""

import json
import os
import resource
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("HEADRACE_BIN", ROOT / "build/bin"))

BATCH_SIZE = 128
MIB = 1 << 20

Setting = float | str | Path


class BenchmarkError(Exception):
    """A measurement could not be taken."""


@dataclass(frozen=True)
class Batch:
    examples: int
    # The seconds for which the consumer waited, and from the start of the stretch to the arrival.
    wait: float
    arrival: float
    # The peak from the end of the previous step to the end of this one, where memory is watched.
    anonymous_bytes: int
    # Of its bytes, where checksums are asked for.
    checksum: int


@dataclass(frozen=True)
class Run:
    batches: list[Batch]
    # To open the data and construct the loader, and of that to open the data.
    open_seconds: float
    data_seconds: float
    # The most that the loader held against its budget, and what its cache held at the end.
    peak_bytes: int
    cache_bytes: int
    # For which the loader's shared lock was held.
    lock_seconds: float
    # What the real disk served.
    disk_bytes: int

    @property
    def examples_per_second(self) -> float:
        return self.rate_over(0, len(self.batches))

    def rate_over(self, first: int, end: int) -> float:
        """Examples a second, for a range of the batches."""
        batches = self.batches[first:end]
        if not batches:
            raise BenchmarkError(f"the time ran out after only {len(self.batches)} batches")
        start = self.batches[first - 1].arrival if first > 0 else 0
        return sum(batch.examples for batch in batches) / (batches[-1].arrival - start)


def expect_same_bytes(name: str, run: Run, local: Run) -> None:
    """Both runs need checksums. `local` may go on for longer."""
    if len(run.batches) > len(local.batches) or not run.batches[0].checksum:
        raise BenchmarkError(f"{name}: there are no checksums to compare")
    for number, (ours, theirs) in enumerate(zip(run.batches, local.batches, strict=False)):
        if ours.checksum != theirs.checksum:
            raise BenchmarkError(f"{name}: batch {number} differs from that of the plain run")


def output_of(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise BenchmarkError(f"{command[0]} exited with {result.returncode}:\n{result.stderr}")
    return result.stdout


def built(program: str) -> Path:
    if not (BIN / program).exists():
        raise BenchmarkError(f"{BIN / program} is missing: scripts/build {program}")
    return BIN / program


def as_arguments(settings: Mapping[str, Setting]) -> list[str]:
    return [f"{name}={int(x) if isinstance(x, bool) else x}" for name, x in settings.items()]


def bytes_read_by_children() -> int:
    return 512 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_inblock


def output_as_it_comes(command: list[str], on_line: Callable[[int], None]) -> str:
    lines = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout or ():
            lines.append(line)
            on_line(len(lines))
    if process.returncode != 0:
        raise BenchmarkError(f"{command[0]} exited with {process.returncode}")
    return "".join(lines)


def consume(
    data: Path | str,
    pipeline: str,
    on_batch: Callable[[int], None] | None = None,
    /,
    **settings: Setting,
) -> Run:
    """Runs bench_consumer; consumer/settings.h explains the settings. `on_batch` gets the number of
    batches so far while it runs, and one more at its end."""
    usual: dict[str, Setting] = {"data": data, "pipeline": pipeline, "batch_size": BATCH_SIZE}
    command = [str(built("bench_consumer")), *as_arguments(usual | settings)]
    read_before = bytes_read_by_children()
    if on_batch:
        output = output_as_it_comes([*command, "flush=1"], on_batch)
    else:
        output = output_of(*command)
    disk_bytes = bytes_read_by_children() - read_before
    *batches, totals = map(json.loads, output.splitlines())
    return Run([Batch(**batch) for batch in batches], disk_bytes=disk_bytes, **totals)


def pack(data: Path, out: Path) -> None:
    output_of(built("headrace"), "pack", data, out)


def index(shards: Path) -> None:
    output_of(built("headrace"), "index", shards)


def export(data: Path, pipeline: str, out: Path, *flags: str) -> None:
    output_of(built("headrace"), "export", data, "--pipeline", pipeline, "--out", out, *flags)


def python_package() -> Path:
    """The folder to import `headrace` from."""
    folder = BIN.parent / "python"
    if not any(folder.glob("headrace/_core.*.so")):
        raise BenchmarkError(f"{folder} has no package: scripts/build-python")
    return folder
