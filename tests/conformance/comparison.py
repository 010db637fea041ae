"""Runs a case natively and through the library, and says what differed."""

import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from tests.conformance.programs import preloaded, read_reports
from tests.drivers.drivers import DRIVERS
from tests.drivers.pairs import serve
from tests.harness import DRIVER_CACHE, run

TIMEOUT_S = 1800
NEEDS_OPENCL_C_2 = "lower than clc_version_min: 20"

# What rightly keeps a launch off a server with another driver.
DIFFERENCES = {"addresses", "arithmetic", "compiler", "driver_fault", "group_size", "lock_step",
               "sub_groups"}


@dataclass
class Native:
    status: object
    output: str


@dataclass
class Outcome:
    fault: str = ""
    is_declined: bool = False  # by the program, as server devices do not offer what it needs
    kernels_remote: int = 0
    kernels_local: dict = field(default_factory=dict)  # by reason


def start_server(folder, driver):
    """Its kernels are built without EOFFLOAD_WHERE: the reports show where they ran."""
    return serve(folder, driver, POCL_EXTRA_BUILD_FLAGS=None)


def execute(case, home, env):
    """`home` holds the program's caches and ours. The driver's cache is elsewhere, and is kept."""
    home.mkdir(exist_ok=True)
    folders = {f"XDG_{kind}_HOME": home for kind in ("CACHE", "CONFIG", "DATA", "STATE")}
    try:
        return run(*case.command, env={"HOME": home, **folders, **DRIVER_CACHE, **case.env, **env},
                   cwd=home, status=None, timeout=TIMEOUT_S, errors="replace")
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(case.command, "timeout", "", "")


def run_natively(case, driver):
    with tempfile.TemporaryDirectory() as home:
        result = execute(case, Path(home), DRIVERS[driver])
    return Native(result.returncode, result.stdout)


def passes(case, native):
    return native.status == 0 and bool(case.essence(native.output))


def is_native(case, found, natives):
    """Drivers round differently, and programs choose kernels by device, so each of the digests
    that such a case prints may be any driver's."""
    if not case.prints_digests:
        return found in natives
    return len(found) == len(natives[0]) and all(
        digest in choices for digest, *choices in zip(found, *natives))


def judge(case, essence, natives, result, reports):
    """Returns what is wrong, or None."""
    expected = [essence(native.output) for native in natives]
    if result.returncode or not is_native(case, essence(result.stdout), expected):
        return f"status {result.returncode}\n{result.stdout[-1500:]}\n{result.stderr[-1500:]}"
    if not reports:
        return "the library was not used"
    if any(report["failovers"] for report in reports):
        return f"the server was lost\n{result.stderr[-1500:]}"
    reasons = set(local_reasons(reports))
    if (case.launches and not any(report["kernels_remote"] for report in reports)
            and not reasons & DIFFERENCES):
        return f"no kernel ran on the server: {reasons}"
    return None


def local_reasons(reports):
    counts = Counter()
    for kernel in (kernel for report in reports for kernel in report["kernels"]):
        for each in kernel["reasons"]:
            if each["where"] == "local":
                counts[each["reason"]] += each["launches"]
    return counts


def compare(case, client, server, natives):
    """A program that keeps binaries runs twice: first among those it cached natively, which it must
    pass over, and then among those it cached through the library."""
    essence = client == "none" and case.essence_with_server_devices or case.essence
    outcome, reasons = Outcome(), Counter()
    with tempfile.TemporaryDirectory() as name:
        home, report = Path(name) / "home", Path(name) / "report.json"
        if case.keeps_binaries and client != "none":
            execute(case, home, DRIVERS[client])
        for cache in ("cold", "warm")[:1 + case.keeps_binaries]:
            result = execute(case, home, preloaded(report, server.env, DRIVERS[client]))
            reports = read_reports(report)
            if client == "none" and NEEDS_OPENCL_C_2 in result.stdout:
                return Outcome(is_declined=True)
            if fault := judge(case, essence, natives, result, reports):
                outcome.fault = outcome.fault or f"{cache}: {fault}"
            outcome.kernels_remote += sum(each["kernels_remote"] for each in reports)
            reasons += local_reasons(reports)
    outcome.kernels_local = dict(reasons)
    return outcome
