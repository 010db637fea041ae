"""Real servers that differ: a slow one beside a fast one, and one that is busy for a while."""

import statistics

from bench.link import Link
from bench.quota import Quota
from bench.rig import WEAK_CLIENT, Rig
from bench.scheduler.client import (
    CPU_SHARE, NEW_FRAMES, ROUND_TRIP_MS, Client, fill_caches, make_quota,
)
from bench.verdict import verdict

WORKLOAD, SIZE = "nbody", 1280
RATE = 6.5
ROUNDS = 100
MOST_OVER_THE_BEST = 1.10
SLOW_DRIVER = {**WEAK_CLIENT, "POCL_EXTRA_BUILD_FLAGS": "-cl-opt-disable -DEOFFLOAD_WHERE=1"}


def prepare(rig: Rig, link: Link) -> None:
    fill_caches(rig, link, WORKLOAD, [SIZE])
    link.shape(ROUND_TRIP_MS, RATE)


def settled_round(client: Client, rounds: int) -> float:
    """The median of the last fifth."""
    times = [client.run(SIZE).seconds for _ in range(rounds)]
    return statistics.median(times[-rounds // 5:])


def two_speeds(quota: Quota) -> bool:
    """Both ends have one key, and the slow server is listed first."""
    with Rig(flags=NEW_FRAMES) as fast, \
            Rig(flags=NEW_FRAMES, driver=SLOW_DRIVER, key_of=fast) as slow, \
            Link(fast.port) as to_fast, Link(slow.port) as to_slow:
        alone = []
        for rig, link in (slow, to_slow), (fast, to_fast):
            prepare(rig, link)
            with Client(WORKLOAD, rig.preloaded(link.address, "remote"), quota) as client:
                alone.append(settled_round(client, ROUNDS // 2))
        both = fast.preloaded(f"{to_slow.address},{to_fast.address}")
        with Client(WORKLOAD, both, quota) as client:
            ratio = settled_round(client, 3 * ROUNDS) / min(alone)
    print(f"  a round takes {alone[0] * 1e3:.0f} ms on one server, and {alone[1] * 1e3:.0f} ms on "
          "the other")
    return verdict(f"with both, it comes to take {ratio:.2f}x the better time "
                   f"(at most {MOST_OVER_THE_BEST})", ratio <= MOST_OVER_THE_BEST)


def busy_and_free_again(quota: Quota) -> bool:
    """While it is busy, the server has half of the client's share of a core."""
    with make_quota() as load, Rig(flags=NEW_FRAMES, driver=SLOW_DRIVER) as rig, \
            Link(rig.port) as link:
        load.set(None)
        for pid in rig.pid, *rig.workers():
            load.add(pid)
        prepare(rig, link)
        phases = []
        with Client(WORKLOAD, rig.preloaded(link.address), quota) as client:
            for share, rounds in (None, ROUNDS // 2), (CPU_SHARE / 2, ROUNDS // 2), (None, ROUNDS):
                load.set(share)
                phases.append([client.run(SIZE).offloaded for _ in range(rounds)])
    free, busy, again = phases
    print(f"  offloaded: {sum(free)} of {len(free)} rounds while it is free, {sum(busy)} of "
          f"{len(busy)} while it is busy, and {sum(again)} of {len(again)} after that")
    return verdict("work leaves a busy server, and returns once it has recovered",
                   free[-1] and statistics.mean(busy) < 0.25 and again[-1])


def main() -> bool:
    with make_quota() as quota:
        return all([two_speeds(quota), busy_and_free_again(quota)])
