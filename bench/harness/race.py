"""Compares contenders at any one job that can be measured in examples a second."""

import json
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any, Self

from harness.memory import Memory, with_peak_memory
from harness.programs import MIB, output_of
from harness.report import note, print_table


class Role(StrEnum):
    HEADRACE = auto()
    ONE_WORKER = auto()
    PEER = auto()
    # The part of Headrace's work that it cannot do without, with nothing else.
    LIMIT = auto()
    # Any other part of a job.
    PART = auto()


@dataclass(frozen=True)
class Sample:
    examples_per_second: float
    # Such as a peer's version, or what a cache held.
    remark: str = ""


def sample_from(*command: object) -> Sample:
    """Runs a program whose last line of output is a sample, as JSON."""
    return Sample(**json.loads(output_of(*map(str, command)).splitlines()[-1]))


@dataclass(frozen=True)
class Contender:
    name: str
    measure: Callable[[], Sample]
    role: Role = Role.HEADRACE
    # Contenders are alike if they take their data in the same form.
    form: str = ""
    remark: str = ""


@dataclass(frozen=True)
class Standing:
    name: str
    role: Role
    form: str
    remark: str
    samples: list[Sample] = field(default_factory=list)
    peaks: list[Memory] = field(default_factory=list)

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self:
        samples = [Sample(**sample) for sample in record["samples"]]
        peaks = [Memory(**peak) for peak in record["peaks"]]
        return cls(
            record["name"], Role(record["role"]), record["form"], record["remark"], samples, peaks
        )

    @property
    def rates(self) -> list[float]:
        return [sample.examples_per_second for sample in self.samples]

    @property
    def median(self) -> float:
        return statistics.median(self.rates)


def race(contenders: Sequence[Contender], repetitions: int) -> list[Standing]:
    """The contenders take turns, so that a busy spell on the machine falls on all of them."""
    standings = [Standing(each.name, each.role, each.form, each.remark) for each in contenders]
    for repetition in range(1, repetitions + 1):
        for contender, standing in zip(contenders, standings, strict=True):
            sample, peak = with_peak_memory(contender.measure)
            standing.samples.append(sample)
            standing.peaks.append(peak)
            name = ", ".join(filter(None, [standing.name, standing.form]))
            note(f"{repetition}/{repetitions} {name}: {sample.examples_per_second:,.0f}")
    return standings


def fastest(standings: Sequence[Standing], role: Role, form: str) -> Standing | None:
    alike = [each for each in standings if each.role == role and each.form == form]
    return max(alike, key=lambda each: each.median) if alike else None


def ratio(standing: Standing, base: Standing | None) -> str:
    return f"{standing.median / base.median:.2f}" if base else ""


def print_standings(title: str, standings: Sequence[Standing], reference: str) -> None:
    """The ratios are of medians: to the fastest peer that takes its data in the same form, and to
    the fastest that takes it in the form `reference`."""

    def row(standing: Standing) -> dict[str, str]:
        like_peer = fastest(standings, Role.PEER, standing.form)
        reference_peer = fastest(standings, Role.PEER, reference) if reference else None
        peak = max(standing.peaks)
        shows_memory = peak.total_bytes > 0 and standing.role not in (Role.LIMIT, Role.PART)
        return {
            "Data": standing.form,
            "Contender": standing.name,
            "Examples/s": f"{standing.median:,.0f}",
            "Spread": f"{min(standing.rates):,.0f} to {max(standing.rates):,.0f}",
            "To the fastest like peer": ratio(standing, like_peer),
            f"To the fastest {reference} peer": ratio(standing, reference_peer),
            "Peak MiB": f"{peak.total_bytes / MIB:,.0f}" if shows_memory else "",
            "Of it, mapped files": f"{peak.mapped_file_bytes / MIB:,.0f}" if shows_memory else "",
            "Remark": "; ".join(filter(None, [standing.samples[-1].remark, standing.remark])),
        }

    print_table(title, [row(standing) for standing in standings])
