"""Compares contenders at any one job that can be measured in examples a second."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from harness.report import note, print_table


@dataclass(frozen=True)
class Sample:
    examples_per_second: float
    # Such as a peer's version, or what a cache held.
    remark: str = ""


@dataclass(frozen=True)
class Contender:
    name: str
    measure: Callable[[], Sample]
    is_peer: bool = False


@dataclass(frozen=True)
class Standing:
    name: str
    is_peer: bool
    samples: list[Sample]

    @property
    def rates(self) -> list[float]:
        return [sample.examples_per_second for sample in self.samples]

    @property
    def median(self) -> float:
        return statistics.median(self.rates)


def race(contenders: Sequence[Contender], repetitions: int) -> list[Standing]:
    """The contenders take turns, so that a busy spell on the machine falls on all of them."""
    standings = [Standing(contender.name, contender.is_peer, []) for contender in contenders]
    for repetition in range(1, repetitions + 1):
        for contender, standing in zip(contenders, standings, strict=True):
            standing.samples.append(contender.measure())
            note(f"{repetition}/{repetitions} {standing.name}: {standing.rates[-1]:,.0f}")
    return standings


def print_standings(title: str, standings: Sequence[Standing], reference: str) -> None:
    """The ratios are of medians, to the fastest peer and to the peer named `reference`."""
    peers = {standing.name: standing.median for standing in standings if standing.is_peer}
    bases = {"To the fastest peer": max(peers.values())} if peers else {}
    if reference in peers:
        bases[f"To {reference}"] = peers[reference]
    rows = [
        {
            "Contender": standing.name,
            "Examples/s": f"{standing.median:,.0f}",
            "Spread": f"{min(standing.rates):,.0f} to {max(standing.rates):,.0f}",
            **{heading: f"{standing.median / base:.2f}" for heading, base in bases.items()},
            "Remark": standing.samples[-1].remark,
        }
        for standing in standings
    ]
    print_table(title, rows)
