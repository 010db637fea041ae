"""Time and memory on a made-up table, and on one with ten times the rows."""

import random
import statistics
import subprocess
from pathlib import Path

from bench.energy.command import ENERGY
from bench.verdict import verdict

CALLS = "read write mmap stat socket sendto recvfrom lseek openat fsync ioctl poll futex".split()
APPS = 6
ROWS = 3000
REPEATS = 3
MOST_GROWTH = 11


def write_table(path: Path, rows: int) -> None:
    generator = random.Random(1)
    lines = [",".join(["app", "joules", "duration_s", "cpu_seconds", *CALLS])]
    for row in range(rows):
        seconds, cpu = generator.uniform(20, 90), generator.uniform(0, 15)
        counts = [int(generator.lognormvariate(6, 1.5)) for _ in CALLS]
        joules = (0.7 * seconds + cpu + 1e-4 * sum(counts)) * generator.gauss(1, 0.05)
        lines.append(",".join(map(str, [row % APPS, joules, seconds, cpu, *counts])))
    path.write_text("\n".join(lines) + "\n")


def cost(arguments: list[str]) -> tuple[float, float]:
    """Seconds and KiB. GNU time forks the command, or Python's own memory would count."""
    timed = ["/usr/bin/time", "-f", "%M", "bash", "-c", 'TIMEFORMAT="%U %S"; time "$@"', "bash"]
    output = subprocess.run([*timed, *ENERGY, *arguments], stdout=subprocess.DEVNULL,
                            stderr=subprocess.PIPE, check=True).stderr
    user, system, memory = map(float, output.split()[-3:])
    return user + system, memory


def growth(arguments: list[str], small: Path, large: Path) -> tuple[float, float, float, float]:
    """The ratios of CPU time and of memory, then the large table's seconds and KiB.

    A shared core's speed changes from one second to the next, so the small table gets as much
    time as the large one, half before it and half after.
    """
    costs = [cost([*arguments, str(table)]) for table in [small] * 5 + [large] + [small] * 5]
    seconds, memory = costs.pop(5)
    small_seconds, small_memory = map(statistics.fmean, zip(*costs))
    return seconds / small_seconds, memory / small_memory, seconds, memory


def main(scratch: str) -> bool:
    tables = [Path(scratch, "small.csv"), Path(scratch, "large.csv")]
    write_table(tables[0], ROWS)
    write_table(tables[1], 10 * ROWS)
    model = f"{scratch}/model"
    met = True
    for name, *flags in (["train", "-o", model], ["train --method=svr", "-o", model],
                         ["predict", "-m", model], ["eval"]):
        runs = [growth([*name.split(), *flags], *tables) for _ in range(REPEATS)]
        time, memory, seconds, kib = (statistics.median(column) for column in zip(*runs))
        met &= verdict(f"{name}: {time:.1f} times the CPU time ({seconds:.2f} s) and "
                       f"{memory:.1f} times the memory ({kib / 1024:.0f} MiB) for "
                       f"{10 * ROWS} rows (at most {MOST_GROWTH})",
                       max(time, memory) <= MOST_GROWTH)
    return met
