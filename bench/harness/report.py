"""Statistics and tables. Results go to standard output as Markdown, progress to standard error."""

import math
import os
import platform
import re
import statistics
import sys
from collections.abc import Sequence
from pathlib import Path


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def percentile(values: Sequence[float], percent: int) -> float:
    """By nearest rank, so it is always one of the values."""
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]


def median_and_range(values: Sequence[float]) -> str:
    return f"{statistics.median(values):,.0f} ({min(values):,.0f} to {max(values):,.0f})"


def milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:,.2f}"


def print_table(title: str, rows: Sequence[dict[str, str]]) -> None:
    """Each row maps the headings to its cells. A column with no text is left out."""
    widths = {heading: max(len(row[heading]) for row in rows) for heading in rows[0]}
    widths = {heading: max(width, len(heading)) for heading, width in widths.items() if width > 0}
    headings = {heading: heading for heading in widths}
    rules = {heading: "-" * width for heading, width in widths.items()}
    print(f"\n{title}\n")
    for row in [headings, rules, *rows]:
        print("|", " | ".join(row[heading].ljust(widths[heading]) for heading in widths), "|")
    sys.stdout.flush()


def cores() -> int:
    return len(os.sched_getaffinity(0))


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return f"{model[1] if model else platform.machine()}, {cores()} cores, {memory / 2**30:.0f} GiB"
