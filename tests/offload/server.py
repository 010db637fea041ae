"""A private rpcd for a test. Import the `server` fixture, or use `with Server(folder):`."""

import contextlib
import os
import re
import signal
import subprocess
import time
import urllib.request
from pathlib import Path

import pytest

from tests.harness import BUILD, KERNEL_CACHES, environment

# rpcd keeps a cache for each key, so one key for all tests keeps their kernels compiled.
SHARED_KEY = "eoffload-key-1 " + "5a" * 32 + " tests\n"
SHARED_CACHE = KERNEL_CACHES / "rpcd"


def wait_until(condition, timeout=60):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {timeout} s"
        time.sleep(0.02)
    return value


def write_key(path, text=SHARED_KEY):
    path.touch(mode=0o600)
    path.write_text(text)
    return path


class Server:
    """Kernels that it builds see the macro EOFFLOAD_WHERE. `env` is what a client needs to use it.

    `flags` are added to rpcd's command line, and `prefix` goes before it.
    """

    def __init__(self, folder, *flags, listen="127.0.0.1:0", insecure=False, env=None, prefix=(),
                 program=BUILD / "rpcd"):
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        self.key_file = None if insecure else write_key(folder / "rpcd.key")
        self.log_file = folder / f"rpcd-{time.monotonic_ns()}.log"
        self.address = listen
        self._command = [
            *prefix, program, "--cache-dir", SHARED_CACHE, "--spares", "1",
            "--content-cache-size", "0",  # or what a test sends would depend on earlier runs
            *(["--insecure"] if insecure else ["--key-file", self.key_file]), *flags,
        ]
        self._changes = {"POCL_EXTRA_BUILD_FLAGS": "-DEOFFLOAD_WHERE=1", **(env or {})}
        self.start()

    def start(self):
        """After stop() or kill(), starts it again on the same port."""
        with self.log_file.open("a") as log:
            self.process = subprocess.Popen(
                [str(word) for word in (*self._command, "--listen", self.address)],
                env=environment(self._changes), text=True,
                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log,
            )
        self.address = self._announced("listening on")
        self.port = int(self.address.rpartition(":")[2])
        if "--status" in self._command:
            self.status_address = self._announced("status on")

    def _announced(self, words):
        line = self.process.stdout.readline()
        assert line.startswith(words), f"rpcd did not start: {self.log}"
        return line.split()[-1]

    @property
    def env(self):
        access = {"EOFFLOAD_KEY_FILE": self.key_file} if self.key_file else {"EOFFLOAD_INSECURE": 1}
        return {"EOFFLOAD_SERVERS": self.address, **access}

    @property
    def log(self):
        return self.log_file.read_text(errors="replace")

    def workers(self):
        """The process ids of its workers, the oldest first, spares included."""
        pid = self.process.pid
        children = []
        for stat in Path("/proc").glob("[0-9]*/stat"):
            try:
                fields = stat.read_text().rpartition(")")[2].split()
            except OSError:
                continue
            if int(fields[1]) == pid:
                children.append((int(fields[19]), int(stat.parent.name)))
        return [child for _, child in sorted(children)]

    def signal_workers(self, number):
        for pid in self.workers():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)

    def metrics(self):
        """Needs the flags "--status", "127.0.0.1:0"."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://{self.status_address}/metrics", timeout=60) as response:
            text = response.read().decode()
        return {name: int(value) for name, value in re.findall(r"^rpcd_(\w+) (\d+)$", text, re.M)}

    def kill(self):
        """Its workers die with it."""
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def stop(self):
        """Ends it without waiting for clients, and checks that it ended well."""
        if self.process.stdout.closed:
            return
        self.process.send_signal(signal.SIGTERM)
        self.process.send_signal(signal.SIGINT)
        try:
            assert self.process.wait(60) == 0, self.log
        finally:
            self.kill()
        assert not re.search(r"Sanitizer|runtime error", self.log), self.log

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.stop()


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path / "server") as running:
        yield running
