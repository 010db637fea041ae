"""The paper's grid: four workloads, four sizes and nine bandwidths."""

import csv
import json
import random
import statistics
import subprocess
import time
from typing import NamedTuple

from bench.link import BUILD, Link
from bench.quota import Quota
from bench.rig import Rig
from bench.scheduler.client import (
    NEW_FRAMES, OUTPUT, ROUND_TRIP_MS, Client, Round, fill_caches, make_quota,
)
from bench.verdict import verdict


class Sizes(NamedTuple):
    scored: list[int]
    small: int  # these two are for training, and lie off the grid
    large: int


# The quota is enforced in steps of some 30 ms, so rounds near the balance take longer than that.
WORKLOADS = {
    "sobel": Sizes([256, 320, 384, 448], 32, 352),
    "matmul": Sizes([24, 96, 128, 160], 16, 112),
    "hmm": Sizes([160, 192, 256, 320], 16, 224),
    "nbody": Sizes([96, 768, 1024, 1280], 32, 896),
}
RATES = [0.3, 0.5, 0.75, 1, 1.5, 2, 3, 4.5, 6.5]
TRAINING_RATE = 5.5
TRAINING_ROUNDS = 12
REPEATS = 2
SETTLING_SECONDS = 1.2
RECORDING = OUTPUT / "grid.csv"


class Case(NamedTuple):
    name: str
    size: int
    rate: float
    local: float
    remote: float
    auto: Round

    @property
    def best(self) -> float:
        return min(self.local, self.remote)

    @property
    def chosen(self) -> float:
        return self.remote if self.auto.offloaded else self.local


def time_remotely(rig: Rig, link: Link, quota: Quota, name: str) -> dict[int, float]:
    sizes = WORKLOADS[name]
    environment = {**rig.preloaded(link.address, "remote"), "EOFFLOAD_RECORD": str(RECORDING)}
    with Client(name, environment, quota) as client:
        settle(client, sizes.small, SETTLING_SECONDS / 2, pause=0.6)
        passes = [[client.time(size, True) for size in sizes.scored] for _ in range(REPEATS)]
    return dict(zip(sizes.scored, map(statistics.median, zip(*passes))))


def settle(client: Client, size: int, seconds: float, pause: float = 0) -> None:
    """Runs a size that is not scored, while the library finds out about the link."""
    client.run(size)
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        client.run(size)
        time.sleep(pause)


def measure(rig: Rig, link: Link, quota: Quota, name: str) -> list[Case]:
    """Policy auto meets each case once, and is scored on that round."""
    sizes = WORKLOADS[name]
    fill_caches(rig, link, name, sizes.scored)
    link.shape(ROUND_TRIP_MS, TRAINING_RATE)
    recorded = {**rig.preloaded(link.address, "local"), "EOFFLOAD_RECORD": str(RECORDING)}
    local: dict[int, list[float]] = {size: [] for size in sizes.scored}
    results = []
    with Client(name, recorded, quota) as here, \
            Client(name, rig.preloaded(link.address), quota) as auto:
        for size in [sizes.small] * 3 + [sizes.large] * TRAINING_ROUNDS:
            auto.run(size)
        for rate in random.Random(name).sample(RATES, len(RATES)):
            link.shape(ROUND_TRIP_MS, rate)
            remote = time_remotely(rig, link, quota, name)
            settle(here, sizes.small, SETTLING_SECONDS / 10)
            for size in sizes.scored:
                local[size].append(here.time(size, False))
            settle(auto, sizes.large, SETTLING_SECONDS)
            settle(auto, sizes.small, SETTLING_SECONDS / 10)
            results += [(size, rate, remote[size], auto.run(size)) for size in sizes.scored]
    return [Case(name, size, rate, statistics.median(local[size]), remote, chosen)
            for size, rate, remote, chosen in results]


def keep_scored_rounds() -> None:
    """The small size that settles a client is each kernel's first row, and is not on the grid."""
    headings, *rows = csv.reader(RECORDING.read_text().splitlines())
    kernel, memory = headings.index("kernel"), headings.index("memory_bytes")
    small = {row[kernel]: row[memory] for row in reversed(rows)}
    with RECORDING.open("w", newline="") as file:
        csv.writer(file).writerows(
            [headings, *(row for row in rows if row[memory] != small[row[kernel]])])


def judge_live(cases: list[Case]) -> bool:
    """Harder than the recording: the link changes unannounced, and changing sides has a price."""
    oracle = sum(case.best for case in cases)
    right = statistics.mean(case.chosen == case.best for case in cases)
    print(f"\nPolicy auto, live: {right:.1%} of {len(cases)} right; its choices take "
          f"{sum(case.chosen for case in cases) / oracle - 1:.1%} over the oracle's, and its own "
          f"rounds {sum(case.auto.seconds for case in cases) / oracle - 1:.1%}")
    for case in cases:
        if case.chosen > case.best:
            print(f"  wrong: {case.name} {case.size} at {case.rate} MB/s takes "
                  f"{case.local * 1e3:.0f} ms here and {case.remote * 1e3:.0f} ms there")
    return verdict(f"{right:.1%} right in the live run (at least 96%)", right >= 0.96)


def review_recording() -> bool:
    command = [str(BUILD / "eoffload"), "offload", "eval", str(RECORDING)]
    subprocess.run(command, check=True)
    result = json.loads(subprocess.check_output([*command, "--json"]))
    share = result["offload_share"]
    return verdict(f"offloading is right in {share:.0%} of the cases (25-75%)",
                   0.25 <= share <= 0.75)


def main() -> bool:
    RECORDING.unlink(missing_ok=True)
    with make_quota() as quota, Rig(flags=NEW_FRAMES) as rig, Link(rig.port) as link:
        cases = [case for name in WORKLOADS for case in measure(rig, link, quota, name)]
    keep_scored_rounds()
    return all([review_recording(), judge_live(cases)])
