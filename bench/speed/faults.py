"""What a faulty server costs a program, and what being ready for one does."""

import json
import os
import signal
import statistics
import subprocess
import time
from pathlib import Path

from bench.link import BUILD, Link
from bench.rig import Environment, Rig
from bench.speed.field import Field
from bench.verdict import verdict

MOST_SECONDS_LOST = 1.5
ROUND = "drag 32", "launch", "read"  # some 50 ms here, and next to nothing on the server
ROUNDS = 20

MOST_UPKEEP = 1.10
WORKLOADS = {"sobel": (512, 100), "matmul": (256, 100), "hmm": (256, 40), "nbody": (2000, 100)}


def ask(program: "subprocess.Popen[str]", *lines: str) -> str:
    assert program.stdin and program.stdout
    for line in lines:
        print(line, file=program.stdin, flush=True)
        answer: str = program.stdout.readline().strip()
        if answer not in ("ok", "server", "local"):
            raise RuntimeError(f'"{line}" gave "{answer}"')
    return answer


def time_rounds(program: "subprocess.Popen[str]") -> float:
    start = time.monotonic()
    ask(program, *ROUND * ROUNDS)
    return time.monotonic() - start


def start_driven(environment: Environment) -> "subprocess.Popen[str]":
    return subprocess.Popen([BUILD / "tests/conformance/driven"], env=environment, text=True,
                            stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def seconds_lost(fault: str) -> float:
    """Beyond what the same rounds take natively."""
    with Rig() as rig, Link(rig.port) as link, start_driven(rig.native()) as native, \
            start_driven(rig.preloaded(link.address)) as program:
        link.shape(5, 12.5)
        time_rounds(native)
        while ask(program, "drag 32", "where") != "server":
            pass
        time_rounds(program)
        workers = rig.workers()
        if fault == "wedged":
            ask(program, "drag 32", "spin 1000000")
        elif fault == "unreachable":
            link.freeze()
        for worker in workers if fault == "frozen" else []:
            os.kill(worker, signal.SIGSTOP)
        lost = time_rounds(program) - time_rounds(native)
        for worker in workers:
            if Path(f"/proc/{worker}").exists():
                os.kill(worker, signal.SIGKILL)
        return lost


def late(_: Field) -> bool:
    met = True
    for fault in "wedged", "frozen", "unreachable":
        lost = seconds_lost(fault)
        met &= verdict(f"{ROUNDS} short rounds lose {lost:.2f} s to a server that is {fault} "
                       f"(at most {MOST_SECONDS_LOST})", lost <= MOST_SECONDS_LOST)
    return met


def run_workload(field: Field, link: Link, name: str, outage: str) -> tuple[float, float]:
    """Returns its seconds and its bytes."""
    size, rounds = WORKLOADS[name]
    environment = {**field.with_devices("server", link.address).environment,
                   "EOFFLOAD_OUTAGE": outage}
    link.reset()
    result = json.loads(subprocess.check_output(
        [str(BUILD / "bench" / name), "--size", str(size), "--rounds", str(rounds), "--json"],
        env=environment))
    counts = link.counts()
    return result["seconds"], counts.bytes_up + counts.bytes_down


def upkeep(field: Field) -> bool:
    """Server devices with their journal, against the same without."""
    met = True
    with Link(field.rig.port) as link:
        link.shape(1, 125)
        for name in WORKLOADS:
            for _ in range(2):  # so that the server's caches are as they will stay
                run_workload(field, link, name, "0")
            turns = [(run_workload(field, link, name, "60"), run_workload(field, link, name, "0"))
                     for _ in range(field.turns)]
            seconds, traffic = (statistics.median(kept[i] / bare[i] for kept, bare in turns)
                                for i in range(2))
            met &= verdict(f"{name} takes {seconds:.3f}x the time and {traffic:.3f}x the traffic "
                           f"(at most {MOST_UPKEEP})", max(seconds, traffic) <= MOST_UPKEEP)
    return met
