"""Runs the scenarios of app_*.c natively and through the library."""

import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.harness import BUILD, environment, preload, run
from tests.offload.server import Server


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as server:
        yield server


@dataclass
class Outcome:
    stdout: str
    stderr: str
    reports: list

    @property
    def report(self):
        (only,) = self.reports
        return only

    @property
    def places(self):
        """{(kernel, where, reason): launches}"""
        return {
            (kernel["name"], each["where"], each["reason"]): each["launches"]
            for kernel in self.report["kernels"] for each in kernel["reasons"]
        }


def command(scenario, *arguments):
    """`scenario` is "program name", for app_program.c."""
    program, name = scenario.split()
    return [BUILD / f"tests/layer/app_{program}", name, *arguments]


def native(words, **options):
    return run(*words, **options).stdout


def preloaded(words, env, at_pause=None, **options):
    """Runs under policy remote unless `env` says otherwise, calling `at_pause` if it pauses."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report"
        env = {"LD_PRELOAD": preload("libeoffload.so"), "EOFFLOAD_REPORT": report,
               "EOFFLOAD_POLICY": "remote", **env}
        if at_pause:
            stdout, stderr = run_with_pause(words, env, at_pause)
        else:
            result = run(*words, env=env, **options)
            stdout, stderr = result.stdout, result.stderr
        lines = report.read_text().splitlines() if report.exists() else []
    return Outcome(stdout, stderr, [json.loads(line) for line in lines])


def run_with_pause(words, env, at_pause):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(list(map(str, words)), env=environment(env), text=True, **pipes) as app:
        try:
            before = ""
            while not before.endswith("paused\n") and (line := app.stdout.readline()):
                before += line
            at_pause()
            after, stderr = app.communicate("\n", timeout=120)
        finally:
            app.kill()
    assert app.returncode == 0, stderr
    return before + after, stderr
