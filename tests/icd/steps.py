"""Drives app_steps, which sees a server's devices."""

import os
import subprocess
import tempfile

from tests.harness import BUILD, environment, preload

OUT_OF_RESOURCES = -5
NO_PLATFORM = -1001


def settings_for(env):
    """For a program that sees the devices of the server in `env`, on however busy a machine."""
    return {"LD_PRELOAD": preload("libeoffload.so"), "EOFFLOAD_DEVICES": "server",
            "EOFFLOAD_TIMEOUT": 60, **env}


class Steps:
    def __init__(self, env, prefix=()):
        self._errors = tempfile.TemporaryFile()
        settings = [f"{name}={value}" for name, value in settings_for(env).items()]
        command = ["timeout", 120, *prefix, "env", *settings, BUILD / "tests/icd/app_steps"]
        self._process = subprocess.Popen(
            [str(word) for word in command],
            env=environment(), text=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._errors,
        )

    def status(self, step):
        print(step, file=self._process.stdin, flush=True)
        line = self._process.stdout.readline()
        assert line, self.errors
        return int(line)

    def do(self, steps):
        for step in steps.split():
            assert self.status(step) == 0, f"{step}: {self.errors}"

    @property
    def errors(self):
        # The program shares the file's offset, and moves it whenever it writes.
        file = self._errors.fileno()
        return os.pread(file, os.fstat(file).st_size, 0).decode(errors="replace")

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        self._process.communicate()
        with self._errors:
            assert failure or self._process.returncode == 0, self.errors
