"""Runs one program on a slowed client, in a home folder whose caches can be saved and put back."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path
from typing import NamedTuple, Optional

from bench.apps.programs import Program
from bench.link import ROOT
from bench.quota import Quota
from bench.rig import Environment, inherited

INTEL = ROOT / "build/intel"  # see `make intel-driver`
POCL = {"OCL_ICD_VENDORS": "/etc/OpenCL/vendors/pocl.icd"}
DRIVERS = {
    "pocl": POCL,
    "small": {**POCL, "POCL_MAX_WORK_GROUP_SIZE": "256"},
    "intel": {"OCL_ICD_VENDORS": str(INTEL / "etc/OpenCL/vendors"),
              "LD_LIBRARY_PATH": str(INTEL / "first")},
}
# HOME alone would not do: hashcat takes the home from the user's account.
HOME = {"HOME": "", "XDG_CACHE_HOME": ".cache", "XDG_CONFIG_HOME": ".config",
        "XDG_DATA_HOME": ".local/share", "XDG_STATE_HOME": ".local/state"}
PATIENCE_S = 1800


class Run(NamedTuple):
    seconds: float
    stopped: bool = False  # at its limit, so it would have taken longer
    fault: str = ""
    is_identical: bool = False  # its result, to the native one
    launches_local: int = 0
    launches_remote: int = 0
    bytes_moved: int = 0


class Client:
    """Its home starts as that of someone who has run the program before, without eoffload. That
    state is saved as "native", and is kept in `folder` with each run's output and report."""

    def __init__(self, program: Program, folder: Path, driver: Environment) -> None:
        self._program, self._folder, self._driver = program, folder, driver
        self._home = folder / "home"
        (folder / "saved/native").mkdir(parents=True, exist_ok=True)
        self.restore("native")
        if program.furnish:
            program.furnish(self._home, [{**inherited(), **each} for each in DRIVERS.values()])
        self._expected: Optional[bytes] = None
        if fault := self.run("warm-up", inherited()).fault:
            raise RuntimeError(f"{program.command[0]} {fault} natively; see {folder}/warm-up.log")
        self.save("native")

    def save(self, name: str) -> None:
        replace_folder(self._folder / "saved" / name, self._home)

    def restore(self, name: str) -> None:
        replace_folder(self._home, self._folder / "saved" / name)

    def run(self, name: str, environment: Environment, quota: Optional[Quota] = None,
            limit: float = PATIENCE_S) -> Run:
        """The time is that of the whole process."""
        def confine() -> None:
            # Cores differ in speed from moment to moment, so all runs get the same one.
            os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
            if quota:
                quota.add(os.getpid())

        report, result = self._folder / f"{name}.json", self._home / self._program.result
        report.unlink(missing_ok=True)
        result.unlink(missing_ok=True)
        start = time.monotonic()
        try:
            ended = subprocess.run(
                self._program.command, env=self._environment(environment, report), cwd=self._home,
                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                preexec_fn=confine, timeout=limit)
        except subprocess.TimeoutExpired as expiry:
            report.with_suffix(".log").write_bytes(expiry.output or b"")
            return Run(limit, stopped=True)
        seconds = time.monotonic() - start
        report.with_suffix(".log").write_bytes(ended.stdout)
        run = self._judge(seconds, ended.returncode, result)
        return count(run, report) if "LD_PRELOAD" in environment and not run.fault else run

    def _environment(self, environment: Environment, report: Path) -> Environment:
        return {**environment, "POCL_MAX_PTHREAD_COUNT": "1", **self._driver,
                **self._program.environment, "EOFFLOAD_REPORT": str(report),
                **{name: str(self._home / folder) for name, folder in HOME.items()}}

    def _judge(self, seconds: float, status: int, result: Path) -> Run:
        if status != 0:
            return Run(seconds, fault=f"ended with status {status}")
        if not result.exists() or not (found := result.read_bytes()):
            return Run(seconds, fault="left no result")
        self._expected = self._expected or found
        if not self._program.agree(self._expected, found):
            return Run(seconds, fault="gave another result")
        return Run(seconds, is_identical=found == self._expected)


def replace_folder(folder: Path, source: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(source, folder, symlinks=True)


def count(run: Run, path: Path) -> Run:
    """OpenCV and darktable quietly do without a device that fails them, which proves nothing."""
    reports = [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []
    local, remote, sent, received = (
        sum(report[field] for report in reports)
        for field in ("kernels_local", "kernels_remote", "bytes_sent", "bytes_received"))
    return run._replace(fault="" if local + remote else "launched no kernel", launches_local=local,
                        launches_remote=remote, bytes_moved=sent + received)
