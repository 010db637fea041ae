"""A browser's processes and threads, seen from outside."""

import time
from pathlib import Path
from typing import Iterator, NamedTuple, Optional

FIREFOX_DRAWING_THREADS = ("Compositor", "Renderer", "SwComposite", "WR")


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
    """Chromium's name for the process, also for Firefox's renderers; "" if it has none."""
    try:
        words = Path(f"/proc/{pid}/cmdline").read_text(errors="replace").replace("\0", " ").split()
    except OSError:
        return ""
    if "-contentproc" in words:
        return "renderer" if words[-1] == "tab" else words[-1]
    return next((word[7:] for word in words if word.startswith("--type=")), "")


def cpu_seconds(pid: int) -> Optional[float]:
    try:
        return time.clock_gettime(~pid << 3 | 2)  # what clock_getcpuclockid(3) returns
    except OSError:
        return None


class Drawer(NamedTuple):
    """A renderer, or one of the threads that draw in Firefox's own process."""
    pid: int
    thread: Optional[int] = None

    def threads(self) -> list[int]:
        return [self.thread] if self.thread else threads(self.pid)

    def cpu_seconds(self) -> Optional[float]:
        if not self.thread:
            return cpu_seconds(self.pid)
        try:
            with open(f"/proc/{self.pid}/task/{self.thread}/schedstat") as figures:
                return int(figures.read().split()[0]) / 1e9
        except OSError:
            return None


def threads(pid: int) -> list[int]:
    return [int(path.name) for path in Path(f"/proc/{pid}/task").glob("*")]


def thread_name(thread: int) -> str:
    try:
        return Path(f"/proc/{thread}/comm").read_text(errors="replace")
    except OSError:
        return ""


def drawers(ancestor: int) -> Iterator[Drawer]:
    for pid in [ancestor, *descendants(ancestor)]:
        if process_type(pid) == "renderer":
            yield Drawer(pid)
        elif thread_name(pid).startswith("firefox"):
            yield from (Drawer(pid, thread) for thread in threads(pid)
                        if thread_name(thread).startswith(FIREFOX_DRAWING_THREADS))
