"""`compare --fail-above 5%` beside a changing load, on unchanged programs and on a tenth more."""

import collections
import json
import multiprocessing
import os
import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median
from typing import Any

from bench.energy.command import ENERGY
from bench.verdict import verdict

COMPARISONS = int(os.environ.get("COMPARISONS", 100))
AT_ONCE = 4  # so each is part of the others' load

# Each does `n` equal pieces of work, so 11 is a tenth more than 10, but for starting the shell.
LOOP = "i=0; while [ $i -lt {n} ]; do %s; i=$((i + 1)); done"
PROGRAMS = {
    "computing": "exec awk 'BEGIN {{ for (i = 0; i < {n} * 70000; i++) s += i }}'",
    "sleeping": LOOP % "sleep 0.006",
    "two at once": "for side in a b; do awk 'BEGIN {{ for (i = 0; i < {n} * 45000; i++) s += i }}'"
                   " & done; wait",
    "a pipeline": "head -c {n}00000 /dev/zero | sha256sum | cat; head -c {n}00000 /dev/zero | gzip",
    "many processes": LOOP % "ls /usr",
}
COUNTERS = ("ebpf", "ptrace", "ebpf", "ebpf")


def load() -> None:
    """Computes, sweeps the caches or rests, for 20 ms to 2 s at a time."""
    generator = random.Random(1)
    memory = bytearray(32 << 20)
    while True:
        kind = generator.choice(["computing", "memory", "rest", "rest"])
        end = time.monotonic() + 0.02 * 100 ** generator.random()
        while time.monotonic() < end:
            if kind == "rest":
                time.sleep(0.01)
            elif kind == "memory":
                memory.reverse()


def compare(case: tuple[str, str, int]) -> Any:
    name, counter, pieces = case
    commands = [PROGRAMS[name].format(n=n) for n in (10, pieces)]
    result = subprocess.run([*ENERGY, "compare", "--json", "--model=machine", "--fail-above=5%",
                             "--counter", counter, *commands], capture_output=True, timeout=900)
    answer = json.loads(result.stdout)
    print(f"{pieces}:{answer['verdict']}", end=" ", flush=True)
    return answer


def main(scratch: str) -> bool:
    names = list(PROGRAMS)
    cases = [(names[i % len(names)], COUNTERS[i // len(names) % len(COUNTERS)], pieces)
             for i in range(COMPARISONS) for pieces in (10, 11)]
    loader = multiprocessing.Process(target=load)
    loader.start()
    try:
        with ThreadPoolExecutor(AT_ONCE) as pool:
            results = list(pool.map(compare, cases))
    finally:
        loader.kill()

    print()
    groups = collections.defaultdict(list)
    totals: dict[int, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    for case, result in zip(cases, results):
        if "error" in result:
            return verdict(result["error"], False)
        groups[case].append(result)
        totals[case[2]][result["verdict"]] += 1
    for (name, counter, pieces), group in sorted(groups.items()):
        print(f"  {name:15} {counter:7} {pieces} pieces: median change "
              f"{median(each['change_percent'] for each in group):+5.1f}% from "
              f"{median(each['after']['runs'] for each in group):3.0f} runs; "
              f"{dict(collections.Counter(each['verdict'] for each in group))}")
    same, more = totals[10], totals[11]
    # A comparison that cannot tell stops a build too.
    alarms = same["rose"] + same["cannot_tell"]
    return all([
        verdict(f"unchanged: {same['rose']} rose and {same['cannot_tell']} could not tell, of "
                f"{COMPARISONS} (at most 2% in all)", alarms <= 0.02 * COMPARISONS),
        verdict(f"a tenth more: {more['rose']} caught, {more['cannot_tell']} could not tell and "
                f"{more['passed']} passed, of {COMPARISONS} (at least 90% caught)",
                more["rose"] >= 0.9 * COMPARISONS)])
