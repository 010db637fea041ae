"""A workload on a client about as slow as the paper's tablet, run a round at a time."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from typing import Iterator, NamedTuple, Optional

from bench.link import BUILD, Link
from bench.quota import Quota
from bench.rig import WEAK_CLIENT, Environment, Rig

CPU_SHARE = 1 / 8
ROUND_TRIP_MS = 10.8
OUTPUT = BUILD / "bench/scheduler"
# Every process draws the same frames. They stand for new ones, which a server has not cached.
NEW_FRAMES = ("--content-cache-size", "0")


class Round(NamedTuple):
    seconds: float
    offloaded: bool


class Client:
    """Use it in a `with`."""

    def __init__(self, name: str, environment: Environment, quota: Optional[Quota]) -> None:
        self._process = subprocess.Popen(
            [str(BUILD / "bench" / name), "--steps", "--json"], env={**environment, **WEAK_CLIENT},
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
        )
        if quota:
            # Cores differ in speed from moment to moment, and the oracle needs the same one.
            os.sched_setaffinity(self._process.pid, {max(os.sched_getaffinity(0))})
            quota.add(self._process.pid)

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate(timeout=120)

    def run(self, size: int) -> Round:
        assert self._process.stdout
        print(size, file=self._process.stdin, flush=True)
        line = self._process.stdout.readline()
        if not line:
            raise RuntimeError(f"the workload ended with status {self._process.wait()}")
        result = json.loads(line)
        return Round(result["seconds"], result["rounds_on_server"] == 1)

    def time(self, size: int, offloaded: bool) -> float:
        """For the oracle, whose rounds must run where they were told to."""
        result = self.run(size)
        if result.offloaded != offloaded:
            raise RuntimeError("a round ran on the wrong side")
        return result.seconds


def make_quota(share: float = CPU_SHARE) -> Quota:
    try:
        return Quota(share)
    except OSError as error:
        sys.exit(f"cannot make a CPU cgroup to slow the client down ({error}); run this as root")


@contextmanager
def steady_machine() -> Iterator[None]:
    """Keeps every core busy at idle priority. A core's speed depends on whether its siblings sleep,
    by nearly twice on virtual machines."""
    spinners = [subprocess.Popen(["chrt", "--idle", "0", "setpriv", "--pdeathsig", "KILL",
                                  "sh", "-c", "while :; do :; done"])
                for _ in os.sched_getaffinity(0)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def fill_caches(rig: Rig, link: Link, name: str, sizes: list[int]) -> None:
    """Has both drivers compile the kernel, at full speed."""
    link.preset("loopback")
    for environment in (rig.native(), rig.preloaded(link.address, "local"),
                        rig.preloaded(link.address, "remote")):
        with Client(name, environment, None) as client:
            for size in sizes:
                client.run(size)
