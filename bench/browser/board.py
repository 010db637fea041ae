"""
A stand-in for an Exynos 5422 board, on two of this machine's CPUs. Needs root.

The product sees a sysfs tree and sets frequencies there as it would on the board. A thread here
turns the setting into a CPU quota on whatever draws the page, and prices its CPU time.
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
from typing import Any, Optional, Protocol

from bench.browser.processes import Drawer, drawers
from bench.quota import Quota

# The share of one host CPU that stands for the Cortex-A15 at 2 GHz.
TOP_SHARE = 1 / 3
TICK_S = 0.005
ACCOUNTING_S = 0.02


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


class Tree:
    """
    The board's sysfs tree, and its table of operating points. The board has a /proc/stat too, so
    that the host's other programs do not count as its own.
    """

    def __init__(self, folder: Path) -> None:
        self.stat = folder / "proc/stat"
        self.stat.parent.mkdir()
        self.stat.write_text("cpu  0 0 0 0 0 0 0\n")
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
        self.drawers: dict[Drawer, float] = {}  # their CPU time when last seen
        self.lock = threading.Lock()
        self.quota = Quota()
        self.stopping = threading.Event()
        self.thread = threading.Thread(target=self.regulate)

    def __enter__(self) -> "Board":
        self.thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stopping.set()
        self.thread.join()
        self.quota.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def environment(self) -> dict[str, str]:
        return {**self.tree.environment(), "HOME": str(self.folder)}

    def adopt(self, ancestor: int) -> None:
        """Puts a browser's new drawers under the quota, which can take long."""
        for drawer in set(drawers(ancestor)) - set(self.drawers):
            try:
                if drawer.thread:
                    self.quota.add_thread(drawer.thread)
                else:
                    self.quota.add(drawer.pid)
            except ProcessLookupError:
                continue
            with self.lock:
                self.drawers[drawer] = drawer.cpu_seconds() or 0

    def account(self) -> float:
        """Returns the joules so far."""
        with self.lock:
            for drawer, before in list(self.drawers.items()):
                now = drawer.cpu_seconds()
                if now is None:
                    del self.drawers[drawer]
                    continue
                self.drawers[drawer] = now
                if self.setting:
                    busy_s = (now - before) / (self.setting.speed * TOP_SHARE)
                    self.busy_s += busy_s
                    self.joules += busy_s * self.setting.watts
            return self.joules

    def regulate(self) -> None:
        misses = 0
        accounted = 0.0
        while not self.stopping.wait(TICK_S):
            governor = self.governor
            setting = self.tree.held()
            # A lease that changes its frequency moves one limit after the other.
            misses = 0 if setting else misses + 1
            if misses == 1:
                continue
            if governor and time.monotonic() > accounted + ACCOUNTING_S:
                self.account()
                accounted = time.monotonic()
            if governor:
                chosen = governor.choose(accounted, self.busy_s)
                setting = setting or chosen
            if setting != self.setting:
                self.account()
                self.setting = setting
                self.quota.set(setting.speed * TOP_SHARE if setting else None)


def main(command: list[str]) -> int:
    with Board() as board, subprocess.Popen(command, env={**os.environ, **board.environment()},
                                            **unprivileged()) as process:
        while process.poll() is None:
            board.adopt(process.pid)
            time.sleep(0.25)
        return process.returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
