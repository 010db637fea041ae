"""Races on loopback, where only the software's own cost shows."""

import random
import statistics
from contextlib import ExitStack
from typing import NamedTuple

from bench.speed.field import INSECURE, MIB, NATIVE, OURS, PEER, TCP, Field, Samples
from bench.speed.probe import Probe
from bench.verdict import verdict


class Target(NamedTuple):
    contender: str
    most: float
    of: str


class Race(NamedTuple):
    title: str
    trial: str
    size: int
    rounds: int  # in a turn; the turns together empty the journal, so that its cost is counted
    targets: list[Target]

    def run(self, field: Field) -> bool:
        samples = field.races[self.title] = self.measure(field)
        print(f"{self.title}: median and quartiles of {field.turns} turns of {self.rounds} rounds")
        for name, times in samples.items():
            low, median, high = statistics.quantiles(times, method="inclusive")
            print(f"  {name:20}{median * 1e3:10.3f} ms  ({low * 1e3:.3f} to {high * 1e3:.3f})"
                  f"  {ratio(samples, name, NATIVE):.2f}x native")
        return all([judge(samples, target) for target in self.targets
                    if field.wants_peer or target.of != PEER])

    def measure(self, field: Field) -> Samples:
        many_launches = self.trial == "finish" and self.size > 1
        with ExitStack() as stack:
            probes = {each.name: stack.enter_context(Probe(each)) for each in field.everyone()
                      if not (many_launches and each.name == TCP)}
            for probe in probes.values():
                probe.run(self.trial, self.size, self.rounds)
            samples: Samples = {name: [] for name in probes}
            for _ in range(field.turns):
                for name in random.sample(list(probes), len(probes)):
                    samples[name].append(probes[name].run(self.trial, self.size, self.rounds))
        return samples


def ratio(samples: Samples, name: str, other: str) -> float:
    return statistics.median(samples[name]) / statistics.median(samples[other])


def judge(samples: Samples, target: Target) -> bool:
    if target.of not in samples:
        return verdict(f"{target.contender} cannot be held against {target.of}, which is absent",
                       False)
    found = ratio(samples, target.contender, target.of)
    return verdict(f"{target.contender} takes {found:.2f}x the time of {target.of} "
                   f"(at most {target.most:g})", found <= target.most)


RACES = {
    "launch": Race("Launch and finish", "finish", 1, 2000, [Target(OURS, 0.7, PEER)]),
    "burst": Race("10,000 launches, one finish", "finish", 10000, 2, [Target(OURS, 3, NATIVE)]),
    "frame": Race("1 MiB in, kernel, 1 MiB out", "frame", MIB, 150,
                  [Target(OURS, 1, PEER), Target(INSECURE, 0.6, PEER)]),
    "large": Race("64 MiB in, kernel, 64 MiB out", "frame", 64 * MIB, 4,
                  [Target(OURS, 1, PEER), Target(INSECURE, 1 / 0.8, TCP)]),
}
