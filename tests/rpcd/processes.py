"""What /proc says about a process."""

import re
from pathlib import Path


def status_of(pid):
    return dict(re.findall(r"(\w+):\s*(.*)", Path(f"/proc/{pid}/status").read_text()))


def resident_bytes(pid):
    return int(status_of(pid)["RssAnon"].split()[0]) * 1024


def has_ended(pid):
    try:
        return status_of(pid)["State"].startswith("Z")
    except OSError:
        return True
