"""The races as a chart."""

import statistics
from pathlib import Path

from bench.chart import save
from bench.speed.field import INSECURE, OURS, PEER, Samples

COLOURS = {OURS: "#0b62a4", INSECURE: "#6fb1e0", PEER: "#d9822b"}
OTHERS = "#a0a0a0"


def draw(races: dict[str, Samples], caption: str, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 0.5 + 1.5 * len(races)), layout="constrained")
    for row, (title, samples) in enumerate(races.items()):
        quartiles = [statistics.quantiles([time * 1e3 for time in times], method="inclusive")
                     for times in samples.values()]
        axes = figure.add_subplot(len(races), 1, row + 1)
        bars = axes.barh(list(samples), [median for _, median, _ in quartiles],
                         xerr=list(zip(*((median - low, high - median)
                                         for low, median, high in quartiles))),
                         color=[COLOURS.get(name, OTHERS) for name in samples])
        axes.bar_label(bars, fmt="%.3g ms", padding=4)
        axes.set_title(title, loc="left", fontweight="bold")
        axes.set_xticks([])
        axes.margins(x=0.12)
        axes.invert_yaxis()
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.supxlabel(f"Medians and quartiles; shorter is better.\n{caption}", fontsize="small")
    save(figure, path)
