"""The counters against strace, and what they cost. eBPF needs root."""

import subprocess
import time
from statistics import median

from bench.energy.command import ENERGY, energy
from bench.link import BUILD
from bench.verdict import verdict

ROOT = BUILD.parent
COUNTERS = ("ebpf", "ptrace")
PAIRS = 15
REPEATS = 3


def workloads(scratch: str) -> dict[str, list[str]]:
    sources = sorted(str(path) for path in ROOT.glob("predictor/energy/*.c"))
    # The compiler's own calls to mmap and brk vary with the address space's layout.
    return {
        "compile": ["setarch", "-R", "gcc", "-O2", "-D_GNU_SOURCE", f"-I{ROOT}", f"-Wa,-I{ROOT}",
                    "-r", "-o", f"{scratch}/all.o", *sources],
        "tar": ["tar", "-cf", f"{scratch}/all.tar", "-C", "/usr/include", "linux"],
        "dd": ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=20000", "status=none"],
    }


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, stderr=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def compare_counters(name: str, command: list[str], scratch: str) -> bool:
    seconds(command)
    seconds(["strace", "-f", "-c", "-o", f"{scratch}/summary", *command])
    expected = energy("estimate", "--seconds", "1", f"{scratch}/summary")["calls"]
    runs = [[energy("run", "--counter", counter, *command) for counter in COUNTERS]
            for _ in range(REPEATS)]
    met = True
    for index, counter in enumerate(COUNTERS):
        worst = max(abs(pair[index]["calls"] / expected - 1) for pair in runs)
        met &= verdict(f"{name}, {counter}: within {worst:.3%} of strace's {expected} calls "
                       "(at most 0.2%)", worst <= 0.002)
    slowdown = median(traced["elapsed_s"] / free["elapsed_s"] for free, traced in runs)
    joules = sorted(traced["joules"] / free["joules"] for free, traced in runs)
    print(f"{name}: ptrace takes {slowdown:.1f} times as long as eBPF, and estimates "
          f"{joules[0]:.2f} to {joules[-1]:.2f} times the joules")
    return met


def compile_slowdown(command: list[str]) -> bool:
    counted = [*ENERGY, "run", "--counter", "ebpf", *command]
    ratios = []
    for pair in range(PAIRS):
        order = 1 if pair % 2 else -1
        plain, slowed = [seconds(each) for each in (command, counted)[::order]][::order]
        ratios.append(slowed / plain)
    return verdict(f"compile: {median(ratios):.3f} times as long under eBPF, set-up included "
                   f"(at most 1.1; median of {PAIRS} pairs)", median(ratios) <= 1.1)


def main(scratch: str) -> bool:
    commands = workloads(scratch)
    results = [compare_counters(name, command, scratch) for name, command in commands.items()]
    return compile_slowdown(commands["compile"]) and all(results)
