"""Runs Headrace's programs, each time in a fresh process."""

import json
import os
import resource
import subprocess
from collections.abc import Mapping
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


@dataclass(frozen=True)
class Run:
    batches: list[Batch]
    # To open the data and construct the loader.
    open_seconds: float
    # The most that the loader held against its budget, and what its cache held at the end.
    peak_bytes: int
    cache_bytes: int
    # What the simulated storage served after it turned slow, and what the real disk served.
    slow_requests: int
    slow_bytes: int
    disk_bytes: int

    @property
    def examples_per_second(self) -> float:
        return sum(batch.examples for batch in self.batches) / self.batches[-1].arrival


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


def consume(data: Path | str, pipeline: str, **settings: float | Path) -> Run:
    """Runs bench_consumer; consumer/settings.h explains the settings."""
    arguments = [f"data={data}", f"pipeline={pipeline}", f"batch_size={BATCH_SIZE}"]
    for name, value in settings.items():
        arguments.append(f"{name}={int(value) if isinstance(value, bool) else value}")
    read_before = bytes_read_by_children()
    output = output_of(built("bench_consumer"), *arguments)
    disk_bytes = bytes_read_by_children() - read_before
    *batches, totals = map(json.loads, output.splitlines())
    return Run([Batch(**batch) for batch in batches], disk_bytes=disk_bytes, **totals)


def pack(data: Path, out: Path) -> None:
    output_of(built("headrace"), "pack", data, out)


def export(data: Path, pipeline: str, out: Path, *flags: str) -> None:
    output_of(built("headrace"), "export", data, "--pipeline", pipeline, "--out", out, *flags)
