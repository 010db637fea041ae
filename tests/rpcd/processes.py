"""What /proc says about a process, and namespaces to start one in."""

import os
import re
from pathlib import Path

import pytest

from tests.harness import run

AS_KEY_OWNER = ("--user", "root") if os.geteuid() == 0 else ()


def status_of(pid):
    return dict(re.findall(r"(\w+):\s*(.*)", Path(f"/proc/{pid}/status").read_text()))


def resident_bytes(pid):
    return int(status_of(pid)["RssAnon"].split()[0]) * 1024


def writable_memory(pid):
    ranges = re.findall(r"^(\w+)-(\w+) rw", Path(f"/proc/{pid}/maps").read_text(), re.M)
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        return b"".join(os.pread(memory.fileno(), int(end, 16) - int(start, 16), int(start, 16))
                        for start, end in ranges)


def has_ended(pid):
    try:
        return status_of(pid)["State"].startswith("Z")
    except OSError:
        return True


def need_namespaces(*flags):
    """Returns the words that run a command in them, or skips the test."""
    result = run("unshare", *flags, "true", status=None)
    if result.returncode:
        pytest.skip(f"namespaces are not allowed here: {result.stderr.strip()}")
    return "unshare", *flags
