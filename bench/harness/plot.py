"""Draws the benchmarks' plots."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from harness.programs import BenchmarkError
from harness.summary import Results, matches
from harness.workloads import PIPELINES

# Okabe and Ito's, which color-blind readers can tell apart.
COLORS = ["#d55e00", "#0072b2", "#009e73", "#56b4e9", "#e69f00", "#000000", "#cc79a7", "#999999"]
TIMES = "\N{MULTIPLICATION SIGN}"


def plot_waits(
    path: Path, title: str, waits: Mapping[str, Sequence[float]], slow_after: int
) -> None:
    """`waits` has the seconds for each batch, under the name of each line."""
    figure = Figure(figsize=(9, 5.5), layout="constrained")
    axes = figure.subplots()
    axes.set_prop_cycle(color=COLORS)
    for name, seconds in waits.items():
        axes.plot(range(1, len(seconds) + 1), [1000 * wait for wait in seconds], label=name, lw=1.2)

    change = slow_after + 0.5
    axes.axvline(change, color="grey", linestyle=":")
    axes.text(change, 0.98, " the mount turns slow", va="top", transform=axes.get_xaxis_transform())
    axes.set_title(title, fontsize="medium")
    axes.set(xlabel="Batch", ylabel="The consumer's wait (ms)", yscale="log", xlim=(0, None))
    axes.margins(y=0.12)
    axes.yaxis.set_major_formatter("{x:,g}")
    axes.grid(axis="y", alpha=0.3)
    axes.legend(loc="upper right", fontsize="small")
    save(figure, path)


def plot_headline(path: Path, results: Results, machine: str) -> None:
    """A bar for each of Headrace's results, from the speed of the fastest like peer."""
    pairs = [(each.workload, each.headrace, each.peer) for each in matches(results) if each.peer]
    if not pairs:
        raise BenchmarkError(f"{path}: there is no peer's result to draw")
    figure = Figure(figsize=(8.4, 1.1 + 0.27 * len(pairs)), layout="constrained")
    axes = figure.subplots()
    beside = axes.get_yaxis_transform()
    loading, training = COLORS[1], COLORS[2]

    places: list[float] = []
    for row, (workload, ours, peer) in enumerate(pairs):
        follows_its_like = row > 0 and pairs[row - 1][0] == workload
        place = (places[-1] if places else 0) + (1 if follows_its_like else 1.35)
        places.append(place)
        times, spread = ours.median / peer.median, [rate / peer.median for rate in ours.rates]
        color = loading if workload in PIPELINES else training
        axes.barh(place, times - 1, height=0.75, left=1, color=color)
        axes.plot([min(spread), max(spread)], [place, place], color="black", lw=0.8)
        label = f"{times:.0f}" if times >= 10 else f"{times:.1f}" if times >= 1 else f"{times:.2f}"
        axes.text(1.06 * max(1, *spread), place, label + TIMES, va="center", weight="bold")
        figures = f"{ours.median:,.0f} against {peer.median:,.0f} ({peer.name})"
        axes.text(1.02, place, figures, va="center", transform=beside, fontsize="small")

    axes.set_xscale("log")
    lowest, highest = axes.get_xlim()
    ticks = [tick for tick in (0.1, 0.3, 1, 3, 10, 30, 100) if lowest <= tick <= highest]
    axes.set_xticks(ticks, [f"{tick:g}{TIMES}" for tick in ticks])
    axes.set(xlim=(min(lowest, 0.95), 1.6 * highest), ylim=(places[-1] + 0.7, places[0] - 0.7))
    axes.set_yticks(places, [f"{name}, {ours.form or 'training'}" for name, ours, _ in pairs])
    axes.minorticks_off()
    axes.tick_params(axis="y", length=0)
    axes.spines[["left", "right", "top"]].set_visible(False)
    axes.axvline(1, color="black", lw=0.8)
    axes.text(1.02, 1, "Examples a second", va="bottom", transform=axes.transAxes, style="italic")
    figure.suptitle("Headrace's speed over the fastest peer that takes its data in the same form")
    figure.supxlabel(f"Medians, with Headrace's spread. {machine}", fontsize="small")
    save(figure, path)


def save(figure: Figure, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # Text stays text, and the same figures give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "headrace"}):
        figure.savefig(path, metadata={"Date": None})
