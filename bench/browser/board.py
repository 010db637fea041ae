"""
A stand-in for an Exynos 5422 board, on two of this machine's CPUs. Needs root.

The product sees a sysfs tree and sets frequencies there as it would on the board. A thread here
turns the setting into a CPU quota on Chromium's renderers, and prices their CPU time.
As a program, it runs a command on the board as an unprivileged user.
"""

import os
import pwd
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator, Optional, Protocol

from bench.quota import Quota

# The share of one host CPU that stands for the Cortex-A15 at 2 GHz.
TOP_SHARE = 1 / 3
TICK_S = 0.005


@dataclass(frozen=True)
class Setting:
    cluster: str
    mhz: int
    volts: float
    speed: float  # the fastest has 1
    watts: float  # the dynamic power of one busy CPU


def cluster(name: str, coefficient: int, dmips: int, volts: list[float]) -> list[Setting]:
    return [Setting(name, mhz, volt, dmips * mhz / (1024 * 2000), coefficient * volt**2 * mhz / 1e6)
            for mhz, volt in zip(range(200, 2001, 100), volts)]


# From the Linux kernel's device trees for the Exynos 5422.
COEFFICIENTS = {"little": 90, "big": 310}
CLUSTERS = {
    "little": cluster("little", COEFFICIENTS["little"], 539,
                      [0.9] * 2 + [1.0] * 4 + [1.1] * 3 + [1.25] * 3 + [1.275]),
    "big": cluster("big", COEFFICIENTS["big"], 1024,
                   [0.9] * 7 + [1.0] * 4 + [1.1] * 3 + [1.25, 1.25, 1.2375, 1.2625, 1.3125]),
}


class Governor(Protocol):
    def choose(self, now: float, busy_s: float) -> Setting:
        """`busy_s` is the board's busy time so far."""


def unprivileged() -> dict[str, Any]:
    """Options for subprocess that drop root, so that Chromium keeps its sandbox."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def hand_over(folder: Path) -> None:
    owner = unprivileged()
    for path in [folder, *folder.rglob("*")] if owner else []:
        os.chown(path, owner["user"], owner["group"], follow_symlinks=False)


def descendants(pid: int) -> Iterator[int]:
    try:
        children = [int(child) for path in Path(f"/proc/{pid}/task").glob("*/children")
                    for child in path.read_text().split()]
    except OSError:
        return
    for child in children:
        yield child
        yield from descendants(child)


def process_type(pid: int) -> str:
    """Chromium's name for the process, such as "renderer"; "" if it has none."""
    try:
        words = Path(f"/proc/{pid}/cmdline").read_text(errors="replace").replace("\0", " ").split()
    except OSError:
        return ""
    return next((word[7:] for word in words if word.startswith("--type=")), "")


def cpu_seconds(pid: int) -> Optional[float]:
    try:
        return time.clock_gettime(~pid << 3 | 2)  # what clock_getcpuclockid(3) returns
    except OSError:
        return None


class Tree:
    """The board's sysfs tree, and its table of operating points."""

    def __init__(self, folder: Path) -> None:
        self.root = folder / "sys"
        self.points = folder / "operating-points.csv"
        allowed = sorted(os.sched_getaffinity(0))
        if len(allowed) < 2:
            raise OSError("the stand-in board needs two CPUs")
        self.cpus = dict(zip(CLUSTERS, allowed))
        rows = ["cpus,khz,microvolts,dynamic_power_coefficient"]
        for name, settings in CLUSTERS.items():
            self.write_cpu(name, settings)
            rows += [f"{self.cpus[name]},{one.mhz}000,{one.volts * 1e6:.0f},{COEFFICIENTS[name]}"
                     for one in settings]
        self.points.write_text("\n".join(rows) + "\n")
        for state in ("possible", "present", "online"):
            (self.root / "devices/system/cpu" / state).write_text("%d,%d\n" % tuple(allowed[:2]))

    def policy(self, name: str) -> Path:
        return self.root / f"devices/system/cpu/cpufreq/policy{self.cpus[name]}"

    def write_cpu(self, name: str, settings: list[Setting]) -> None:
        cpu = self.cpus[name]
        steps = [one.mhz * 1000 for one in settings]
        files = {
            "related_cpus": cpu, "affected_cpus": cpu, "scaling_governor": "schedutil",
            "cpuinfo_min_freq": steps[0], "cpuinfo_max_freq": steps[-1],
            "scaling_min_freq": steps[0], "scaling_max_freq": steps[-1],
            "scaling_available_frequencies": " ".join(map(str, steps)),
        }
        self.policy(name).mkdir(parents=True)
        for file, value in files.items():
            (self.policy(name) / file).write_text(f"{value}\n")
        folder = self.root / f"devices/system/cpu/cpu{cpu}"
        folder.mkdir()
        (folder / "cpufreq").symlink_to(f"../cpufreq/policy{cpu}")
        (folder / "cpu_capacity").write_text(f"{round(settings[-1].speed * 1024)}\n")

    def limits(self, name: str) -> list[str]:
        return [(self.policy(name) / f"scaling_{end}_freq").read_text().split()[0]
                for end in ("min", "max")]

    def held(self) -> Optional[Setting]:
        """The setting whose frequency is both limits of its cluster."""
        for name, settings in CLUSTERS.items():
            limits = self.limits(name)
            for setting in settings:
                if limits == [f"{setting.mhz}000"] * 2:
                    return setting
        return None

    def environment(self) -> dict[str, str]:
        return {"EOFFLOAD_SYSFS": str(self.root), "EOFFLOAD_OPERATING_POINTS": str(self.points)}


class Board:
    """
    A lease in the tree decides the renderers' speed. Without one, `governor` does, and without
    that they run at the host's speed and are not priced.
    """

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="eoffload-board-"))
        self.tree = Tree(self.folder)
        hand_over(self.folder)
        self.governor: Optional[Governor] = None
        self.setting: Optional[Setting] = None
        self.busy_s = 0.0
        self.joules = 0.0
        self.renderers: dict[int, float] = {}  # their CPU time when last seen
        self.quota = Quota()
        self.stopping = threading.Event()
        self.threads = [threading.Thread(target=job) for job in (self.regulate, self.adopt)]

    def __enter__(self) -> "Board":
        for thread in self.threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stopping.set()
        for thread in self.threads:
            thread.join()
        self.quota.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def environment(self) -> dict[str, str]:
        return {**self.tree.environment(), "HOME": str(self.folder)}

    def adopt(self) -> None:
        """Has a thread of its own, as moving a process to a cgroup can take long."""
        while not self.stopping.wait(0.25):
            for pid in descendants(os.getpid()):
                if pid not in self.renderers and process_type(pid) == "renderer":
                    try:
                        self.quota.add(pid)
                    except ProcessLookupError:
                        continue
                    self.renderers[pid] = cpu_seconds(pid) or 0

    def account(self) -> None:
        for pid, before in list(self.renderers.items()):
            now = cpu_seconds(pid)
            if now is None:
                del self.renderers[pid]
                continue
            self.renderers[pid] = now
            if self.setting:
                busy_s = (now - before) / (self.setting.speed * TOP_SHARE)
                self.busy_s += busy_s
                self.joules += busy_s * self.setting.watts

    def regulate(self) -> None:
        misses = 0
        while not self.stopping.wait(TICK_S):
            self.account()
            governor = self.governor
            setting = self.tree.held()
            # A lease that changes its frequency moves one limit after the other.
            misses = 0 if setting else misses + 1
            if misses == 1:
                continue
            if governor:
                chosen = governor.choose(time.monotonic(), self.busy_s)
                setting = setting or chosen
            if setting != self.setting:
                self.setting = setting
                self.quota.set(setting.speed * TOP_SHARE if setting else None)


def main(command: list[str]) -> int:
    with Board() as board:
        environment = {**os.environ, **board.environment()}
        return subprocess.run(command, env=environment, **unprivileged()).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
