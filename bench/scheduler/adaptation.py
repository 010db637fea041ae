"""The paper's figure 7: the bandwidth falls and returns while a Sobel filter runs."""

import statistics

from matplotlib.figure import Figure

from bench.link import Link
from bench.quota import Quota
from bench.rig import Rig
from bench.scheduler.client import OUTPUT, ROUND_TRIP_MS, Client, Round, fill_caches, make_quota
from bench.verdict import verdict

SIZE = 384
PHASES = [6.5, 1, 0.5, 3, 0.3, 6.5]
ROUNDS_PER_PHASE = 40
ORACLE_REPEATS = 7
RATES = [rate for rate in PHASES for _ in range(ROUNDS_PER_PHASE)]
PLOT = OUTPUT / "adaptation.png"


def time_side(rig: Rig, link: Link, quota: Quota, rate: float, offloaded: bool) -> float:
    link.shape(ROUND_TRIP_MS, rate)
    environment = rig.preloaded(link.address, "remote") if offloaded else rig.native()
    with Client("sobel", environment, quota) as client:
        client.run(SIZE)
        return statistics.median(client.time(SIZE, offloaded) for _ in range(ORACLE_REPEATS))


def follow(rig: Rig, link: Link, quota: Quota, policy: str) -> list[Round]:
    link.shape(ROUND_TRIP_MS, RATES[0])
    rounds = []
    with Client("sobel", rig.preloaded(link.address, policy), quota) as client:
        for rate in RATES:
            link.shape(ROUND_TRIP_MS, rate)
            rounds.append(client.run(SIZE))
    return rounds


def plot(local: float, remote: dict[float, float], runs: dict[str, list[Round]]) -> None:
    figure = Figure(figsize=(8, 5.5), layout="constrained")
    top, *others = figure.subplots(1 + len(runs), sharex=True, height_ratios=[1] + [2] * len(runs))
    top.plot(RATES, drawstyle="steps-mid", color="black")
    top.set(ylabel="MB/s", ylim=(0, 7))
    for axes, (policy, rounds) in zip(others, runs.items()):
        axes.plot([min(local, remote[rate]) for rate in RATES], drawstyle="steps-mid",
                  color="grey", label="oracle")
        for offloaded, marker, label in ((False, "x", "ran locally"), (True, ".", "offloaded")):
            axes.plot([each.seconds if each.offloaded == offloaded else None for each in rounds],
                      marker, markersize=4, label=label)
        axes.set(ylabel=f"{policy}: seconds", yscale="log", ylim=(0.03, 2))
    others[0].legend(ncols=3, loc="upper left")
    others[-1].set_xlabel("round")
    figure.savefig(PLOT, dpi=90)


def main() -> bool:
    with make_quota() as quota, Rig() as rig, Link(rig.port) as link:
        fill_caches(rig, link, "sobel", [SIZE])
        before = time_side(rig, link, quota, 0, False)
        runs = {"auto": follow(rig, link, quota, "auto")}
        local = (before + time_side(rig, link, quota, 0, False)) / 2
        remote = {rate: time_side(rig, link, quota, rate, True) for rate in set(PHASES)}
        runs["paper"] = follow(rig, link, quota, "paper")

    plot(local, remote, runs)
    oracle = sum(min(local, remote[rate]) for rate in RATES)
    scores = {}
    for policy, rounds in runs.items():
        right = statistics.mean(each.offloaded == (remote[rate] < local)
                                for each, rate in zip(rounds, RATES))
        scores[policy] = right, sum(each.seconds for each in rounds) / oracle - 1
        print(f"{policy:<6} {right:6.1%} right, {scores[policy][1]:6.1%} over the oracle's time")
    print(f"The plot is {PLOT}")
    right, over = scores["auto"]
    return all([verdict(f"{right:.1%} right (at least 92%)", right >= 0.92),
                verdict(f"{over:.1%} over the oracle (at most 10%)", over <= 0.10)])
