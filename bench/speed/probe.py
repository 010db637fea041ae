"""A probe's process, which stays alive between requests so that contenders can take turns."""

import json
import select
import subprocess
from typing import NamedTuple

from bench.link import BUILD
from bench.rig import Environment

PATIENCE_SECONDS = 300


class Contender(NamedTuple):
    name: str
    environment: Environment
    remote: bool = True
    program: str = "opencl_probe"


class Probe:
    """Use it in a `with`."""

    def __init__(self, contender: Contender) -> None:
        self._contender = contender
        self._process = subprocess.Popen(
            [str(BUILD / "bench" / contender.program)], env=contender.environment,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
        )
        self.pid = self._process.pid
        try:
            self.start_seconds = self.run("start") if contender.program == "opencl_probe" else 0
        except RuntimeError:
            self.close()
            raise

    def __enter__(self) -> "Probe":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        try:
            self._process.communicate(timeout=30)
        finally:
            self._process.kill()

    def run(self, trial: str, size: int = 1, rounds: int = 1) -> float:
        """Returns the mean seconds of a round, so that work done now and then is counted too."""
        name, answers = self._contender.name, self._process.stdout
        assert answers
        print(trial, size, rounds, file=self._process.stdin, flush=True)
        if not select.select([answers], [], [], PATIENCE_SECONDS)[0]:
            self._process.kill()
        line = answers.readline()
        if not line:
            raise RuntimeError(f"{name}: {trial} ended with status {self._process.wait()}")
        answer = json.loads(line)
        if answer["on_server"] != self._contender.remote:
            raise RuntimeError(f"{name}: {trial} ran on the wrong side")
        return float(answer["seconds"])
