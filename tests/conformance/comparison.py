"""Runs a case natively and through the library, and says what differed."""

import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from tests.conformance.programs import LOCAL_DEVICES, SERVER_DEVICES, preloaded, read_reports
from tests.harness import DRIVER_CACHE, run
from tests.offload.server import SHARED_CACHE, Server

DEVICES = {"local": LOCAL_DEVICES, "server": SERVER_DEVICES}
TIMEOUT_S = 1800


@dataclass
class Outcome:
    passes_natively: bool
    faults: dict = field(default_factory=dict)  # what went wrong, by whose devices were used
    kernels_local: int = 0
    kernels_remote: int = 0


def start_server(folder, *flags):
    """Its kernels are built without ON_SERVER: the reports show where they ran."""
    return Server(folder, *flags, env={"POCL_EXTRA_BUILD_FLAGS": None})


def execute(case, home, env):
    """`home` holds the program's caches and ours. The driver's cache is elsewhere, and is kept."""
    home.mkdir(exist_ok=True)
    folders = {f"XDG_{kind}_HOME": home for kind in ("CACHE", "CONFIG", "DATA", "STATE")}
    try:
        return run(*case.command, env={"HOME": home, **folders, **case.env, **env}, cwd=home,
                   status=None, timeout=TIMEOUT_S, errors="replace")
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(case.command, "timeout", "", "")


def shared_driver_cache():
    """With the options that rpcd adds, PoCL compiles a kernel once for both ends."""
    caches = list(SHARED_CACHE.glob("programs-1/*/pocl"))
    if len(caches) != 1:
        return {}
    return {"POCL_CACHE_DIR": caches[0], "POCL_EXTRA_BUILD_FLAGS": "-I . -cl-kernel-arg-info"}


def judge(case, essence, native, result, reports):
    """Returns what is wrong, or None."""
    if result.returncode != native.returncode or essence(result.stdout) != essence(native.stdout):
        return f"status {result.returncode}\n{result.stdout[-1500:]}\n{result.stderr[-1500:]}"
    if not reports:
        return "the library was not used"
    if any(report["failovers"] for report in reports):
        return f"the server was lost\n{result.stderr[-1500:]}"
    if case.launches and not any(report["kernels_remote"] for report in reports):
        return f"no kernel ran on the server: {reports}"
    return None


def compare(case, server, shares_cache=False):
    """A program that keeps binaries runs twice: first among those it cached natively, which it must
    pass over, and then among those it cached through the library."""
    driver = {**DRIVER_CACHE, **(shared_driver_cache() if shares_cache else {})}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        native = execute(case, folder / "local", driver)
        outcome = Outcome(native.returncode == 0 and bool(case.essence(native.stdout)))
        if not outcome.passes_natively:
            return outcome
        for devices, settings in DEVICES.items():
            essence = devices == "server" and case.essence_with_server_devices or case.essence
            for cache in ("cold", "warm")[:1 + case.keeps_binaries]:
                env = preloaded(folder / "report.json", server.env, settings, driver)
                result = execute(case, folder / devices, env)
                reports = read_reports(folder / "report.json")
                if fault := judge(case, essence, native, result, reports):
                    outcome.faults.setdefault(devices, f"{cache}: {fault}")
                if devices == "local":
                    outcome.kernels_local += sum(each["kernels_local"] for each in reports)
                    outcome.kernels_remote += sum(each["kernels_remote"] for each in reports)
    return outcome
