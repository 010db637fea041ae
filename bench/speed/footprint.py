"""What the library and the server take: memory, how it and time grow, and CPU time when idle."""

import statistics
import time
from pathlib import Path
from typing import NamedTuple

from bench.speed.field import MIB, Field
from bench.speed.probe import Contender, Probe
from bench.verdict import verdict

JOURNAL_MIB = 64
ALLOWANCE_MIB = 32
IDLE_SECONDS = 5

# Ten times the work in linear time, with room for caches that the larger size overflows.
MOST_GROWTH = 15


def status_field(task: Path, name: str) -> int:
    return int((task / "status").read_text().partition(f"\n{name}:")[2].split()[0])


def peak_mib(pid: int) -> float:
    return status_field(Path(f"/proc/{pid}"), "VmHWM") / 1024


def threads(pid: int) -> list[Path]:
    return list(Path(f"/proc/{pid}/task").iterdir())


def family(pid: int) -> list[int]:
    children = [int(child) for thread in threads(pid)
                for child in (thread / "children").read_text().split()]
    return [pid, *(member for child in children for member in family(child))]


def server_peak_mib(field: Field) -> float:
    return max(map(peak_mib, family(field.rig.pid)))


def bounded(field: Field) -> Contender:
    ours = field.ours()
    return ours._replace(environment={**ours.environment,
                                      "EOFFLOAD_JOURNAL_BYTES": str(JOURNAL_MIB * MIB)})


def peak_after(contender: Contender, trial: str, size: int, rounds: int) -> float:
    """In the second of two runs: compiling a kernel takes more than all that is measured here."""
    for each in (1, rounds):
        with Probe(contender) as probe:
            probe.run(trial, size, each)
            peak = peak_mib(probe.pid)
    return peak


def stays_within_bound(field: Field, mib: int, rounds: int) -> bool:
    native, ours = (peak_after(each, "frame", mib * MIB, rounds)
                    for each in (field.native(), bounded(field)))
    return verdict(f"frames of {mib} MiB: {ours - native:.1f} MiB more than native (at most a "
                   f"journal of {JOURNAL_MIB} and {ALLOWANCE_MIB})",
                   ours - native <= JOURNAL_MIB + ALLOWANCE_MIB)


def stays_flat(field: Field) -> bool:
    native = peak_after(field.native(), "finish", 1, 1)
    with Probe(field.ours()) as probe:
        peaks = []
        for launches in (100_000, 1_000_000):
            probe.run("finish", launches)
            peaks.append((peak_mib(probe.pid), server_peak_mib(field)))
    (client, server), (client_later, server_later) = peaks
    return all([
        verdict(f"a million launches: {client_later - native:.1f} MiB more than one native launch "
                f"(at most {ALLOWANCE_MIB})", client_later - native <= ALLOWANCE_MIB),
        verdict(f"after the first 100,000, the client grows by {client_later - client:.1f} MiB and "
                f"the worker by {server_later - server:.1f} (each at most 4)",
                max(client_later - client, server_later - server) <= 4),
    ])


def memory(field: Field) -> bool:
    return all([stays_within_bound(field, 1, 300), stays_within_bound(field, 24, 12),
                stays_within_bound(field, 256, 3), stays_flat(field)])


class Cost(NamedTuple):
    seconds: float
    mib: float


def cost(field: Field, trial: str, size: int) -> Cost:
    with Probe(field.ours()) as probe:
        Path(f"/proc/{probe.pid}/clear_refs").write_text("5")  # forgets the peak of starting up
        before = peak_mib(probe.pid)
        seconds = [probe.run(trial, size) for _ in range(6)]
        return Cost(statistics.median(seconds[1:]), peak_mib(probe.pid) - before)


def grows_linearly(field: Field, what: str, trial: str, size: int) -> bool:
    small, large = cost(field, trial, size), cost(field, trial, 10 * size)
    slower = large.seconds / small.seconds
    return verdict(f"ten times {what}: {slower:.1f}x the time, and {large.mib:.1f} MiB after "
                   f"{small.mib:.1f} (each at most {MOST_GROWTH}x)",
                   slower <= MOST_GROWTH and large.mib <= MOST_GROWTH * max(small.mib, 1))


def growth(field: Field) -> bool:
    return all([grows_linearly(field, "a frame of 32 MiB", "frame", 32 * MIB),
                grows_linearly(field, "2,000 buffers", "objects", 2000),
                grows_linearly(field, "20,000 launches", "finish", 20000)])


def activity(pids: list[int]) -> tuple[float, int]:
    """CPU seconds and wake-ups so far."""
    tasks = [thread for pid in pids for thread in threads(pid)]
    return (sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9,
            sum(status_field(task, "voluntary_ctxt_switches") for task in tasks))


def idle(field: Field) -> bool:
    with Probe(field.ours()) as probe:
        probe.run("finish", 1, 1000)
        time.sleep(2)
        ends = {"the client": [probe.pid], "rpcd, with its workers,": family(field.rig.pid)}
        before = {name: activity(pids) for name, pids in ends.items()}
        time.sleep(IDLE_SECONDS)
        rates = {name: [(now - then) / IDLE_SECONDS
                        for now, then in zip(activity(pids), before[name])]
                 for name, pids in ends.items()}
    return all([verdict(f"{name} takes {share:.3%} of a core (under 0.1%), and wakes "
                        f"{wakes:.1f} times a second", share < 0.001)
                for name, (share, wakes) in rates.items()])
