"""A row is a program, a server and a link: its runs, and what the targets make of them."""

from collections import defaultdict
from math import inf
from statistics import median
from typing import NamedTuple

from bench.apps.client import Run

SERVERS = {"intel": "Intel's CPU runtime", "small": "PoCL with a GPU's work-group limit of 256"}
LINKS = {"gigabit": (0.3, 1000), "wifi": (5, 100), "distant": (30, 10)}  # ms, and Mbit/s

NATIVE = "native"
AUTO = FIRST, SECOND, THIRD = "first", "second", "third"
FORCED = {"remote": {"EOFFLOAD_POLICY": "remote"}, "devices": {"EOFFLOAD_DEVICES": "server"}}


class Setting(NamedTuple):
    program: str
    server: str
    link: str


class Target(NamedTuple):
    what: str
    ratio: float
    limit: float

    @property
    def met(self) -> bool:
        return self.ratio <= self.limit


class Row:
    def __init__(self, setting: Setting, warm_ups: dict[str, Run]) -> None:
        self.setting, self._warm_ups = setting, warm_ups
        self.runs: dict[str, list[Run]] = defaultdict(list)

    def seconds(self, contender: str) -> float:
        return median(run.seconds for run in self.runs[contender])

    def best(self) -> float:
        return min(median(inf if run.stopped or run.fault else run.seconds for run in runs)
                   for name, runs in self.runs.items() if name not in AUTO)

    def faults(self) -> list[str]:
        """A run that is stopped leaves no result, so those of the untimed ones count too."""
        runs = [*self._warm_ups.items(),
                *((name, run) for name, runs in self.runs.items() for run in runs)]
        return sorted({f"{name} {run.fault}" for name, run in runs if run.fault})

    def targets(self) -> list[Target]:
        native = self.seconds(NATIVE)
        targets = [
            Target("first run over native", self.seconds(FIRST) / native, 1.10),
            Target("slowest later run over native",
                   max(self.seconds(SECOND), self.seconds(THIRD)) / native, 1.05),
        ]
        if FORCED.keys() <= self.runs.keys():
            targets.append(Target("second run over the best of native, remote and server devices",
                                  self.seconds(SECOND) / self.best(), 1.15))
        return targets

    def met(self) -> bool:
        return not self.faults() and all(target.met for target in self.targets())
