"""A FUSE view of a mock tree in which the cpufreq limits behave as the kernel's do.

Usage: kernel_fs.py TREE MOUNTPOINT. The limit files in TREE hold the requests. Those in MOUNTPOINT
show the outcome, and these optional files in a policy's folder in TREE steer it:

    delay    seconds until a write is applied
    cap      a thermal cap
    floor    a lower bound of the kernel's own
    strict   EINVAL for limits that cross those in force, as before Linux 5.4
    offline  EBUSY for every file
    broken   "min" or "max": EIO on writing that limit, unless it is the hardware's

Each accepted write is also appended to TREE/writes.
"""

import errno
import os
import sys
import time
from pathlib import Path

from fusepy import FUSE, FuseOSError, Operations

SIDES = {"scaling_min_freq": "min", "scaling_max_freq": "max"}


class Policy:
    def __init__(self, folder):
        self.folder = folder
        self.applied = {side: self.number(f"scaling_{side}_freq") for side in ("min", "max")}
        self.queue = []

    def text(self, name):
        path = self.folder / name
        return path.read_text().strip() if path.exists() else ""

    def number(self, name):
        return int(self.text(name) or 0)

    def in_force(self):
        while self.queue and self.queue[0][0] <= time.monotonic():
            _, side, khz = self.queue.pop(0)
            self.applied[side] = khz
        bottom, top = self.number("cpuinfo_min_freq"), self.number("cpuinfo_max_freq")
        most = max(min(self.applied["max"], self.number("cap") or top, top), bottom)
        least = min(max(self.applied["min"], self.number("floor"), bottom), most)
        return {"min": least, "max": most}

    def write(self, side, khz):
        if self.text("broken") == side and khz != self.number(f"cpuinfo_{side}_freq"):
            raise FuseOSError(errno.EIO)
        proposed = {**self.in_force(), side: khz}
        if self.text("strict") and proposed["min"] > proposed["max"]:
            raise FuseOSError(errno.EINVAL)
        self.queue.append((time.monotonic() + float(self.text("delay") or 0), side, khz))
        (self.folder / "next").write_text(f"{khz}\n")
        (self.folder / "next").replace(self.folder / f"scaling_{side}_freq")


class KernelFs(Operations):
    use_ns = True

    def __init__(self, tree):
        self.tree = tree
        self.policies = {folder: Policy(folder) for folder in tree.glob("**/policy*")}

    def locate(self, path):
        real = self.tree / path.lstrip("/")
        policy = self.policies.get(real.parent)
        if policy and policy.text("offline"):
            raise FuseOSError(errno.EBUSY)
        return real, policy

    def init(self, path):
        print("mounted", flush=True)

    def getattr(self, path, fh=None):
        return {"st_mode": os.lstat(f"{self.tree}{path}").st_mode, "st_nlink": 1, "st_size": 4096}

    def readlink(self, path):
        return os.readlink(f"{self.tree}{path}")

    def read(self, path, size, offset, fh):
        real, policy = self.locate(path)
        if real.name in SIDES:
            return f"{policy.in_force()[SIDES[real.name]]}\n".encode()[offset:offset + size]
        return real.read_bytes()[offset:offset + size]

    def write(self, path, data, offset, fh):
        real, policy = self.locate(path)
        if real.name not in SIDES:
            raise FuseOSError(errno.EACCES)
        policy.write(SIDES[real.name], int(data))
        with open(self.tree / "writes", "a") as log:
            print(real.parent.name, SIDES[real.name], int(data), file=log)
        return len(data)

    def truncate(self, path, length, fh=None):
        return 0


if __name__ == "__main__":
    FUSE(KernelFs(Path(sys.argv[1])), sys.argv[2], foreground=True, nothreads=True, direct_io=True,
         allow_other=os.geteuid() == 0)
