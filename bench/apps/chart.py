"""The rows as a chart: a panel for each program, with times as multiples of native."""

from itertools import groupby
from pathlib import Path

from matplotlib.figure import Figure

from bench.apps.rows import FIRST, NATIVE, SECOND, Row
from bench.chart import save

BARS = {"first run": "#6fb1e0", "second run": "#0b62a4",
        "best of native, remote and server devices": "#a0a0a0"}
HEIGHT = 0.27


def draw(rows: list[Row], caption: str, path: Path) -> None:
    panels = [list(group) for _, group in groupby(rows, lambda row: row.setting.program)]
    figure = Figure(figsize=(8, 1.2 + 0.55 * len(panels) + 0.45 * len(rows)), layout="constrained")
    grid = figure.subplots(len(panels), squeeze=False,
                           height_ratios=[len(panel) for panel in panels])
    for axes, panel in zip(grid.flat, panels):
        ratios = [[seconds / row.seconds(NATIVE)
                   for seconds in (row.seconds(FIRST), row.seconds(SECOND), row.best())]
                  for row in panel]
        for index, ((label, colour), widths) in enumerate(zip(BARS.items(), zip(*ratios))):
            bars = axes.barh([place + (index - 1) * HEIGHT for place in range(len(panel))], widths,
                             HEIGHT, color=colour, label=label)
            axes.bar_label(bars, fmt="%.2f", padding=3, fontsize="x-small")
        axes.set_yticks(range(len(panel)), [
            f"{row.setting.server}, {row.setting.link}" + ("" if row.met() else " (missed)")
            for row in panel])
        axes.axvline(1, color="black", linewidth=0.8)
        axes.set_title(panel[0].setting.program, loc="left", fontweight="bold")
        axes.margins(x=0.1)
        axes.invert_yaxis()
        axes.spines[["top", "right"]].set_visible(False)
    grid.flat[0].legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=len(BARS), frameon=False,
                        fontsize="x-small")
    figure.supxlabel(f"Time as a multiple of native; shorter is better.\n{caption}",
                     fontsize="small")
    save(figure, path)
