"""Races on loopback, where only the software's own cost shows."""

import os
import random
import statistics
from contextlib import ExitStack
from typing import NamedTuple
from unittest import mock

from bench.speed.field import INSECURE, MIB, NATIVE, OURS, PEER, TCP, Field, Samples
from bench.speed.probe import Probe
from bench.verdict import verdict

# For glibc, which we go by, and for OpenSSL: AVX512F, DQ, BW and VL, then VAES and VPCLMULQDQ.
NO_AVX_512 = {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX512F,-AVX512DQ,-AVX512BW,-AVX512VL",
              "OPENSSL_ia32cap": "~0:~0x600c0030000"}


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
    is_fresh: bool = False  # each turn is a new process, with only its build behind it

    def run(self, field: Field) -> bool:
        measure = self.measure_fresh if self.is_fresh else self.measure
        samples = field.races[self.title] = measure(field)
        print(f"{self.title}: median and quartiles of {field.turns} turns of {self.rounds} rounds")
        for name, times in samples.items():
            low, median, high = statistics.quantiles(times, method="inclusive")
            print(f"  {name:20}{median * 1e3:10.3f} ms  ({low * 1e3:.3f} to {high * 1e3:.3f})"
                  f"  {ratio(samples, name, NATIVE):.2f}x native")
        return all([judge(samples, target) for target in self.targets
                    if not field.any_driver or target.of != PEER])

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

    def measure_fresh(self, field: Field) -> Samples:
        contenders = field.everyone()
        samples: Samples = {each.name: [] for each in contenders}
        for _ in range(1 + field.turns):
            for each in random.sample(contenders, len(contenders)):
                with Probe(each) as probe:
                    samples[each.name].append(probe.run(self.trial, self.size, self.rounds))
        # The first turn filled the drivers' caches.
        return {name: times[1:] for name, times in samples.items()}

    def narrow(self, field: Field) -> bool:
        """The same race, with AVX-512 masked off at both ends."""
        race = self._replace(title=f"{self.title}, without AVX-512",
                             targets=[Target(OURS, 1, PEER)])
        with mock.patch.dict(os.environ, NO_AVX_512), field.afresh() as masked:
            return race.run(masked)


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
    "launch": Race("Launch and finish", "finish", 1, 2000, [Target(OURS, 0.25, PEER)]),
    "burst": Race("10,000 launches, one finish", "finish", 10000, 2, [Target(OURS, 3, NATIVE)]),
    "frame": Race("1 MiB in, kernel, 1 MiB out", "frame", MIB, 150,
                  [Target(OURS, 0.65, PEER), Target(INSECURE, 0.6, PEER)]),
    "large": Race("64 MiB in, kernel, 64 MiB out", "frame", 64 * MIB, 4,
                  [Target(OURS, 0.45, PEER), Target(INSECURE, 1 / 0.8, TCP)]),
    "fresh-frame": Race("A fresh process, 100 frames of 1 MiB", "blocking", MIB, 100,
                        [Target(OURS, 0.8, PEER)], is_fresh=True),
    "fresh-large": Race("A fresh process, five frames of 64 MiB", "blocking", 64 * MIB, 5,
                        [Target(OURS, 0.7, PEER)], is_fresh=True),
}


def narrow(field: Field) -> bool:
    return all([race.narrow(field) for race in RACES.values() if race.trial != "finish"])
