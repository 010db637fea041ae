"""Runs eoffload on a terminal."""

import contextlib
import os
import subprocess

from tests.harness import BUILD, environment

ERASE_LINE = "\r\x1b[K"


def on_terminal(*arguments, env=None):
    """All that the command wrote there."""
    ours, theirs = os.openpty()
    with subprocess.Popen([BUILD / "eoffload", *map(str, arguments)], stdin=subprocess.DEVNULL,
                          stdout=theirs, stderr=theirs,
                          env=environment({"TERM": "xterm", "NO_COLOR": None, **(env or {})})):
        os.close(theirs)
        written = b""
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 65536):
                written += chunk
    os.close(ours)
    return written.decode().replace("\r\n", "\n")
