"""Sets each of Headrace's results beside the fastest like peer, one worker and its limit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from harness.race import Role, Standing, fastest, ratio
from harness.report import print_table

# By workload.
Results = Mapping[str, Sequence[Standing]]


@dataclass(frozen=True)
class Match:
    workload: str
    headrace: Standing
    peer: Standing | None
    one_worker: Standing | None
    limit: Standing | None


def matches(results: Results) -> list[Match]:
    others = (Role.PEER, Role.ONE_WORKER, Role.LIMIT)
    return [
        Match(workload, ours, *(fastest(standings, role, ours.form) for role in others))
        for workload, standings in results.items()
        for ours in standings
        if ours.role == Role.HEADRACE
    ]


def print_summary(results: Results) -> None:
    def row(match: Match) -> dict[str, str]:
        ours, peer, limit = match.headrace, match.peer, match.limit
        return {
            "Workload": match.workload,
            "Data": ours.form,
            "Headrace": f"{ours.median:,.0f}",
            "Fastest like peer": f"{peer.name}: {peer.median:,.0f}" if peer else "",
            "To that peer": ratio(ours, peer),
            "To one worker": ratio(ours, match.one_worker),
            "Share of the limit": f"{ours.median / limit.median:.0%}" if limit else "",
        }

    if rows := [row(match) for match in matches(results)]:
        title = "Summary, in examples a second. A limit is decoding alone, or matrix products alone"
        print_table(title, rows)
