"""The paper's figure 7: the bandwidth falls and returns while a Sobel filter runs."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import NamedTuple

from matplotlib.figure import Figure

from bench.link import Link
from bench.quota import Quota
from bench.rig import Rig
from bench.scheduler.client import (
    CPU_SHARE, NEW_FRAMES, OUTPUT, ROUND_TRIP_MS, Client, Round, fill_caches, make_quota,
)
from bench.verdict import verdict

SIZE = 384
PHASES = [6.5, 1, 0.5, 3, 0.3, 6.5]
ROUNDS_PER_PHASE = 40
# On any machine, one client may tie with the server for a whole phase, and noise then decides what
# is right. So a faster and a slower one count too.
CPU_SHARES = [CPU_SHARE * 1.5, CPU_SHARE, CPU_SHARE / 1.5]
ORACLE_REPEATS = 5
RATES = [rate for rate in PHASES for _ in range(ROUNDS_PER_PHASE)]
PLOT = OUTPUT / "adaptation.png"


class Trial(NamedTuple):
    """A round, and what it would have taken on each side."""

    taken: Round
    local: float
    remote: float

    @property
    def best(self) -> float:
        return min(self.local, self.remote)


def time_remotely(rig: Rig, link: Link, quota: Quota, rate: float) -> float:
    link.shape(ROUND_TRIP_MS, rate)
    with Client("sobel", rig.preloaded(link.address, "remote"), quota) as client:
        client.run(SIZE)
        return statistics.median(client.time(SIZE, True) for _ in range(ORACLE_REPEATS))


def time_natively(rig: Rig, share: float, stop: Event) -> dict[float, float]:
    """The times of rounds, by when they ended."""
    times = {}
    with make_quota(share) as quota, Client("sobel", rig.native(), quota) as client:
        client.run(SIZE)
        while not stop.is_set():
            seconds = client.time(SIZE, False)
            times[time.monotonic()] = seconds
    return times


def follow(rig: Rig, link: Link, share: float, policy: str) -> list[Trial]:
    """A machine's speed drifts, so a native twin runs beside the program to give local times."""
    stop = Event()
    rounds = []
    with make_quota(share) as quota, ThreadPoolExecutor() as pool:
        remote = {rate: time_remotely(rig, link, quota, rate) for rate in set(PHASES)}
        link.shape(ROUND_TRIP_MS, RATES[0])
        twin = pool.submit(time_natively, rig, share, stop)
        try:
            with Client("sobel", rig.preloaded(link.address, policy), quota) as client:
                for rate in RATES:
                    link.shape(ROUND_TRIP_MS, rate)
                    rounds.append((client.run(SIZE), time.monotonic(), remote[rate]))
        finally:
            stop.set()
    local = twin.result()
    return [Trial(taken, local[min(local, key=lambda when: abs(when - end))], there)
            for taken, end, there in rounds]


def plot(runs: dict[str, list[Trial]]) -> None:
    figure = Figure(figsize=(8, 5.5), layout="constrained")
    top, *others = figure.subplots(1 + len(runs), sharex=True, height_ratios=[1] + [2] * len(runs))
    top.plot(RATES, drawstyle="steps-mid", color="black")
    top.set(ylabel="MB/s", ylim=(0, 7))
    for axes, (policy, trials) in zip(others, runs.items()):
        axes.plot([each.best for each in trials], color="grey", linewidth=1, label="oracle")
        for offloaded, marker, label in ((False, "x", "ran locally"), (True, ".", "offloaded")):
            times = [each.taken.seconds if each.taken.offloaded == offloaded else None
                     for each in trials]
            axes.plot(times, marker, markersize=4, label=label)
        axes.set(ylabel=f"{policy}: seconds", yscale="log", ylim=(0.03, 2))
    others[0].legend(ncols=3, loc="upper left")
    others[-1].set_xlabel("round")
    figure.savefig(PLOT, dpi=90)


def score(trials: list[Trial]) -> tuple[float, float]:
    """The share of right decisions, and the time over the oracle's."""
    right = statistics.mean(each.taken.offloaded == (each.remote < each.local) for each in trials)
    return right, sum(each.taken.seconds for each in trials) / sum(each.best for each in trials) - 1


def main() -> bool:
    with Rig(flags=NEW_FRAMES) as rig, Link(rig.port) as link:
        fill_caches(rig, link, "sobel", [SIZE])
        runs = {policy: {share: follow(rig, link, share, policy) for share in CPU_SHARES}
                for policy in ("auto", "paper")}
    plot({policy: each[CPU_SHARE] for policy, each in runs.items()})
    print(f"The plot, for {CPU_SHARE:.1%} of a core, is {PLOT}")
    for policy, each in runs.items():
        for share, trials in each.items():
            right, over = score(trials)
            print(f"Policy {policy} on {share:.1%} of a core: {right:.1%} right, "
                  f"{over:.1%} over the oracle")
    overs = {share: score(trials)[1] for share, trials in runs["auto"].items()}
    return all([verdict(f"on {share:.1%} of a core, auto is {over:.1%} over the oracle "
                        "(at most 10%)", over <= 0.10) for share, over in overs.items()])
