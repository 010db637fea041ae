"""Slows processes down with a CPU cgroup of our own, under cgroup v1 or v2."""

import os
import time
from pathlib import Path
from typing import Optional

CGROUPS = Path("/sys/fs/cgroup")
QUOTA_US = 1000


def _parent() -> Path:
    """The nearest cgroup, from ours upwards, whose children can have a quota."""
    groups = [line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines()]
    for _, controllers, path in groups:
        if "cpu" in controllers.split(","):
            return CGROUPS / "cpu" / path.lstrip("/")
    folder = CGROUPS / groups[-1][2].lstrip("/")
    while folder != CGROUPS:
        if "cpu" in (folder / "cgroup.subtree_control").read_text().split():
            break
        folder = folder.parent
    return folder


class Quota:
    """Use it in a `with`. Raises OSError without the right to make a cgroup."""

    def __init__(self, share: Optional[float] = None) -> None:
        self._folder = _parent() / f"eoffload-bench-{os.getpid()}-{id(self):x}"
        self._folder.mkdir()
        try:
            self.set(share)
        except OSError:
            self._folder.rmdir()
            raise

    def __enter__(self) -> "Quota":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Its processes must have been ended."""
        deadline = time.monotonic() + 10
        while (self._folder / "cgroup.procs").read_text() and time.monotonic() < deadline:
            time.sleep(0.05)
        self._folder.rmdir()

    def add(self, pid: int) -> None:
        (self._folder / "cgroup.procs").write_text(str(pid))

    def add_thread(self, thread: int) -> None:
        if not (self._folder / "tasks").exists():
            raise OSError("a quota on single threads needs the CPU controller of cgroup v1")
        (self._folder / "tasks").write_text(str(thread))

    def set(self, share: Optional[float]) -> None:
        """All its processes together get this share of one core, at most 1; None is no limit."""
        period = round(QUOTA_US / (share or 1))
        if (self._folder / "cpu.max").exists():
            (self._folder / "cpu.max").write_text(f"{QUOTA_US if share else 'max'} {period}")
        else:
            (self._folder / "cpu.cfs_period_us").write_text(str(period))
            (self._folder / "cpu.cfs_quota_us").write_text(str(QUOTA_US if share else -1))
