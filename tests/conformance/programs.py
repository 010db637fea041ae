"""Runs the test programs of this folder through the library."""

import json
import re
import subprocess
from pathlib import Path

from tests.harness import BUILD, DRIVER_CACHE, environment, preload, run
from tests.offload.server import wait_until

PROGRAMS = BUILD / "tests" / "conformance"
WAITS = ["read", "map", "finish", "wait", "poll"]

# The timeout is long, so that a busy machine is not taken for a lost server.
LOCAL_DEVICES = {"EOFFLOAD_POLICY": "remote", "EOFFLOAD_TIMEOUT": 120}
SERVER_DEVICES = {**LOCAL_DEVICES, "EOFFLOAD_DEVICES": "server"}


def preloaded(report, *changes):
    """The environment for a run that leaves its report in the file `report`."""
    report.unlink(missing_ok=True)
    env = {"LD_PRELOAD": preload("libeoffload.so"), "EOFFLOAD_REPORT": report, **DRIVER_CACHE,
           **LOCAL_DEVICES}
    for change in changes:
        env.update(change)
    return env


def read_reports(path):
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def run_sequences(folder, seed, count, *changes, steps=150, status=0, options=()):
    """Returns the finished process, with its report (if it got that far) as `report`."""
    path = folder / "report.json"
    result = run(PROGRAMS / "sequences", seed, count, steps, *options,
                 env=preloaded(path, *changes), status=status, timeout=240)
    result.report = next(iter(read_reports(path)), None)
    return result


class Driven:
    """The program in driven/. After the `with`, `report` and `errors` say how it went."""

    def __init__(self, folder, *changes, prefix=()):
        self._report, self._errors = folder / "report.json", folder / "errors.txt"
        env = preloaded(self._report, *changes)
        with self._errors.open("w") as errors:
            self.process = subprocess.Popen(
                [*map(str, prefix), "env", f"LD_PRELOAD={env.pop('LD_PRELOAD')}",
                 PROGRAMS / "driven"],
                env=environment(env), text=True, bufsize=1,
                stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors,
            )

    @property
    def errors(self):
        return self._errors.read_text()

    def ask(self, command):
        print(command, file=self.process.stdin)
        answer = self.process.stdout.readline().strip()
        assert answer, f"the program died in {command}: {self.errors}"
        return answer

    def do(self, *commands):
        for command in commands:
            assert self.ask(command) == "ok", f"{command}: {self.errors}"

    def await_server(self):
        """Launches until a kernel says that it ran on a server."""
        wait_until(lambda: self.ask("where") == "server")

    def leave_results_on_server(self):
        """Some work has been reported complete, and only the server has its results."""
        self.await_server()
        self.do("write", "launch 3", "finish", "launch 2")

    def places(self, kernel):
        """{(where, reason): launches}, from the report."""
        return {(each["where"], each["reason"]): each["launches"]
                for entry in self.report["kernels"] if entry["name"] == kernel
                for each in entry["reasons"]}

    def peak_kib(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1])

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        try:
            if not kind:
                self.process.stdin.close()
                assert self.process.wait(120) == 0, self.errors
                self.report, = read_reports(self._report)
        finally:
            self.process.kill()
            self.process.wait()
            self.process.stdout.close()
