"""Draws the collapse benchmark's waits."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

# Okabe and Ito's, which colour-blind readers can tell apart.
COLOURS = ["#d55e00", "#0072b2", "#009e73", "#56b4e9", "#e69f00", "#000000", "#cc79a7"]


def plot_waits(
    path: Path, title: str, waits: Mapping[str, Sequence[float]], slow_after: int
) -> None:
    """`waits` has the seconds for each batch, under the name of each line."""
    figure = Figure(figsize=(9, 5.5), layout="constrained")
    axes = figure.subplots()
    axes.set_prop_cycle(color=COLOURS)
    for name, seconds in waits.items():
        axes.plot(range(1, len(seconds) + 1), [1000 * wait for wait in seconds], label=name, lw=1.2)

    change = slow_after + 0.5
    axes.axvline(change, color="grey", linestyle=":")
    axes.text(change, 0.98, " storage turns slow", va="top", transform=axes.get_xaxis_transform())
    axes.set_title(title, fontsize="medium")
    axes.set(xlabel="Batch", ylabel="The consumer's wait (ms)", yscale="log", xlim=(0, None))
    axes.margins(y=0.12)
    axes.yaxis.set_major_formatter("{x:,g}")
    axes.grid(axis="y", alpha=0.3)
    axes.legend(loc="upper right", fontsize="small")

    path.parent.mkdir(parents=True, exist_ok=True)
    # Text stays text, and the same figures give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "headrace"}):
        figure.savefig(path, metadata={"Date": None})
