"""The benchmark's table, verdicts and plot."""

import statistics
from dataclasses import dataclass
from pathlib import Path

import matplotlib.figure

from bench.browser.trial import OURS, TARGET_FPS, Result

MOST_VIOLATION_PERCENT = 2
PAPER_SAVING = 0.476


@dataclass
class Row:
    """Energies are geometric means over pages and gestures, as in the paper."""
    fps: float
    violation: float
    of_interactive: float
    of_oracle: float
    whole_of_interactive: float


def energy_ratio(results: list[Result], policy: str, base: str, whole: bool = False) -> float:
    def joules(name: str, case: tuple[str, str]) -> float:
        return statistics.mean(one["joules"] + whole * one["other_joules"] for one in results
                               if one["policy"] == name and (one["page"], one["kind"]) == case)

    cases = {(one["page"], one["kind"]) for one in results}
    return statistics.geometric_mean(joules(policy, case) / joules(base, case) for case in cases)


def summarise(results: list[Result]) -> dict[str, Row]:
    rows = {}
    for policy in dict.fromkeys(one["policy"] for one in results):
        own = [one for one in results if one["policy"] == policy]
        rows[policy] = Row(statistics.mean(one["fps"] for one in own),
                           statistics.mean(one["violation"] for one in own),
                           energy_ratio(results, policy, "interactive"),
                           energy_ratio(results, policy, "oracle"),
                           energy_ratio(results, policy, "interactive", whole=True))
    return rows


def print_table(browser: str, rows: dict[str, Row]) -> None:
    print(f"\n{browser}, target {TARGET_FPS} FPS. Energy is modelled, on a CPU quota that stands "
          "for an Exynos 5422.\n\n"
          "| policy | FPS | QoS violation | renderer's energy, of the oracle's "
          "| saving over interactive | the same, all processes |\n|---|---|---|---|---|---|")
    for name, row in rows.items():
        print(f"| {name} | {row.fps:.1f} | {row.violation:.1%} | {row.of_oracle:.2f} "
              f"| {1 - row.of_interactive:.1%} | {1 - row.whole_of_interactive:.1%} |")
    print(f"\nThe paper measured a saving of {PAPER_SAVING:.1%} for a whole Odroid XU3.\n")


def check(name: str, value: float, limit: float) -> bool:
    print(f"{'met   ' if value <= limit else 'MISSED'} {name}: {value:.3g} (at most {limit:g})")
    return value <= limit


def check_browser(results: list[Result], rows: dict[str, Row]) -> bool:
    def median_ms(field: str) -> float:
        return float(statistics.median(one[field] for one in results
                                       if one["policy"] == OURS and one["changes"]) / 1000)

    return all([
        check("energy, of the oracle's", rows[OURS].of_oracle, 1.1),
        check("QoS violation in %", 100 * rows[OURS].violation, MOST_VIOLATION_PERCENT),
        check("a gesture's slowest change of setting, median ms", median_ms("change_us"), 2),
        check("a gesture's slowest decision, median ms", median_ms("decision_us"), 1),
    ])


def check_common(costs: dict[str, float], error_percent: float) -> bool:
    return all([
        check("a trained model's FPS error on unseen pages in %", error_percent, 15),
        *(check(f"{name} hook, microseconds an event", ns / 1000, 1) for name, ns in costs.items()),
    ])


def plot(rows: dict[str, Row], path: Path) -> None:
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "eoffload"})
    figure = matplotlib.figure.Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for (name, row), marker in zip(rows.items(), "oDs*^vP"):
        axes.scatter(100 * row.violation, row.of_interactive, label=name, marker=marker, s=70)
    axes.axvline(MOST_VIOLATION_PERCENT, color="grey", linestyle=":", label="target")
    axes.set(xlabel="QoS violation (%)", ylabel="modelled renderer energy (interactive = 1)",
             title="Unseen pages on an emulated Exynos 5422", ylim=(0, None))
    axes.grid(alpha=0.3)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    figure.savefig(path, metadata={"Date": None})
